package review

import (
	"context"
	"embed"
	"path"
	"strings"

	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/setup/scaffold"
)

//go:embed starters
var starters embed.FS

// WriteStarters writes two reviewers, their prompts, the command that runs them, a checklist, and two roles
// for working from a plan. It leaves alone each file that exists, and adds the
// reviewers to treemark.toml only if that has none.
func WriteStarters(ctx context.Context, repo *git.Repo, editor *scaffold.Editor) error {
	for _, file := range []string{
		".claude/agents/code-reviewer.md", ".claude/agents/docs-reviewer.md",
		".claude/agents/architect.md", ".claude/agents/engineer.md",
		".claude/commands/review-loop.md",
		".reviews/code.md", ".reviews/plan.md", ".reviews/docs.md", ".reviews/merge.md", ".reviews/self-review.md",
	} {
		if err := editor.Create(file, starter(path.Base(file))); err != nil {
			return err
		}
		if err := editor.Unignore(ctx, repo, file); err != nil {
			return err
		}
	}
	text, _, err := editor.Read(config.FileName)
	if err != nil {
		return err
	}
	if cfg, err := settings.Parse(text); err != nil || len(cfg.Reviewers) > 0 {
		return err
	}
	text = scaffold.WithParagraph(text, starter("reviewers.toml"))
	if _, err := settings.Parse(text); err != nil {
		return err
	}
	return editor.Write(config.FileName, text, 0o644)
}

func starter(name string) string {
	text, _ := starters.ReadFile("starters/" + name)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}
