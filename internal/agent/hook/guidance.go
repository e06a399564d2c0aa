package hook

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/treemark/treemark/internal/agent/guard"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/setup/scaffold"
	"github.com/treemark/treemark/internal/setup/shims"
	"github.com/treemark/treemark/internal/sys"
)

const guidance = "## Verifying changes\n\n" +
	"- Run `treemark verify` before you stop, and `treemark ci` before you push. Both skip what has already passed.\n" +
	"- `treemark fix` applies the formatters. A failure ends with the command that repeats it.\n" +
	"- The git hooks run the same checks. Correct what they report, and never skip or remove them.\n" +
	"- In a fresh clone, run `treemark install` once.\n" +
	"- For a task of its own, work in `cd \"$(treemark worktree create NAME)\"`.\n"

// WriteGuidance adds a section on verifying to the files that agents read first:
// AGENTS.md and CLAUDE.md where they exist, and else a new AGENTS.md.
func WriteGuidance(_ context.Context, repo *git.Repo, editor *scaffold.Editor) error {
	for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
		text, exists, err := editor.Read(name)
		if err != nil {
			return err
		}
		wanted := exists || name == "AGENTS.md" && !sys.Exists(filepath.Join(repo.Root, "CLAUDE.md"))
		imports := strings.Contains(text, "@AGENTS.md") && sys.Exists(filepath.Join(repo.Root, "AGENTS.md"))
		switch {
		case !wanted, strings.Contains(text, "treemark verify"), name == "CLAUDE.md" && imports:
		case strings.Contains(text, "\x00") || !sys.Within(repo.Root, filepath.Join(repo.Root, name)):
			editor.Notes = append(editor.Notes, name+" is not a UTF-8 file of this repository, so it is left as it is: "+
				"tell agents there to run `treemark verify`")
		default:
			if err := editor.Write(name, scaffold.WithParagraph(text, guidance), 0o644); err != nil {
				return err
			}
		}
	}
	return nil
}

// noteMissingHooks says, once in a session, that nothing checks this clone's commits.
func noteMissingHooks(ctx context.Context, e *event, repo *git.Repo) reply {
	s := cloneSession(repo, e)
	if s.has(factHooksChecked) || !expectsHooks(repo) || !e.inProject(repo) || !s.once(factHooksChecked) {
		return reply{}
	}
	dir, err := shims.Dir(ctx, repo)
	calls := func(name string) bool {
		path := filepath.Join(dir, name)
		return shims.Runnable(path) && strings.Contains(readText(path), "treemark")
	}
	if err != nil || calls("pre-commit") && calls("pre-push") {
		return reply{}
	}
	const missing = "git hooks are not installed in this clone, so its commits and pushes are not checked."
	return reply{
		forAgent: []string{"Treemark's " + missing + " This installs them: `treemark install`"},
		forUser:  []string{"treemark: the " + missing + " Run: treemark install"},
	}
}

// expectsHooks tells a repository that uses Treemark from one that a user's own agent settings merely reach.
func expectsHooks(repo *git.Repo) bool {
	if guard.HasAgentHooks(repo.Root) {
		return true
	}
	configured := sys.Exists(filepath.Join(repo.Root, config.FileName))
	return configured && strings.Contains(readText(filepath.Join(repo.CommonDir, "logs", "HEAD")), "\tclone: ")
}
