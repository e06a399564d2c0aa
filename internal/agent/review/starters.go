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

// WriteStarters writes two reviewers, the command that runs them, and two roles
// for working from a plan. It leaves alone each file that exists, and adds the
// reviewers to treemark.toml only if that has none.
func WriteStarters(editor *scaffold.Editor) error {
	repo := git.Enclosing(editor.Root)
	for _, file := range []string{
		".claude/agents/code-reviewer.md", ".claude/agents/docs-reviewer.md", ".claude/agents/architect.md", ".claude/agents/engineer.md",
		".claude/commands/review-loop.md", ".reviews/code.md", ".reviews/plan.md", ".reviews/docs.md",
	} {
		if err := editor.Create(file, starter(path.Base(file))); err != nil {
			return err
		}
		if repo != nil {
			if err := editor.Unignore(context.Background(), repo, file); err != nil {
				return err
			}
		}
	}
	text, _, err := editor.Read(config.FileName)
	if err != nil {
		return err
	}
	if cfg, err := settings.Parse(text); err != nil || len(cfg.Reviewers) > 0 {
		return err
	}
	tables := starter("reviewers.toml")
	if text != "" {
		tables = "\n" + tables
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		tables = "\n" + tables
	}
	if strings.Contains(text, "\r\n") {
		tables = strings.ReplaceAll(tables, "\n", "\r\n")
	}
	if _, err := settings.Parse(text + tables); err != nil {
		return err
	}
	return editor.Write(config.FileName, text+tables, 0o644)
}

func starter(name string) string {
	text, _ := starters.ReadFile("starters/" + name)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}
