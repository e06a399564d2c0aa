package githooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/treemark/treemark/internal/builtin"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/policy/commitrules"
	"github.com/treemark/treemark/internal/report/exit"
	"github.com/treemark/treemark/internal/setup/shims"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/internal/sys"
)

// subjectFlag is a file that exists if the last tree that pre-commit saw in this
// worktree wants conventional subjects. Most do not, and commit-msg can then
// finish without running git.
func (h *hook) subjectFlag() string {
	return filepath.Join(h.Engine.Repo.GitDir, shims.SubjectFlag)
}

func (h *hook) flagSubjectRule(cfg *config.Config) error {
	if cfg.Commit.Conventional {
		return os.WriteFile(h.subjectFlag(), nil, 0o666)
	}
	_ = os.Remove(h.subjectFlag()) // One that stays costs only time.
	return nil
}

// mayLintSubject also looks on disk, for a hook manager that calls commit-msg alone.
func (h *hook) mayLintSubject() bool {
	cfg, err := config.OnDisk(h.Engine.Repo.Root, builtin.All)
	return err != nil || cfg.Commit.Conventional || sys.Exists(h.subjectFlag())
}

// commitMsg lints the subject, if the tree that is being committed asks for that.
func (h *hook) commitMsg(ctx context.Context) error {
	if len(h.Args) == 0 {
		return errors.New("commit-msg needs the file that holds the message: " +
			`pass git's arguments on, as in treemark hook commit-msg "$@"`)
	}
	if !h.mayLintSubject() || len(commitrules.MergeHeads(h.Engine.Repo)) > 0 {
		return nil
	}
	message, err := os.ReadFile(h.Args[0])
	if err != nil {
		return err
	}
	// A first line that passes is no comment, so git's settings need not be read.
	if commitrules.LintSubject(commitrules.Cleanup{Mode: "verbatim"}.Subject(message)) == nil {
		return nil
	}
	tree, err := h.Engine.StagedTree(ctx)
	if err != nil {
		return err
	}
	defer tree.Close()
	cfg, err := tree.Config(ctx)
	if err != nil || !cfg.Commit.Conventional {
		return err
	}
	subject, err := h.subjectOf(ctx, message)
	if err != nil || subject == "" { // Git itself refuses an empty message.
		return err
	}
	if err := commitrules.LintSubject(subject); err != nil {
		remedy := "git commit --edit --file " + shell.Quote(h.Args[0])
		return exit.Refusal(fmt.Sprintf("%v. To correct the message, run:\n  %s", err, remedy))
	}
	return nil
}

func (h *hook) subjectOf(ctx context.Context, message []byte) (string, error) {
	settings, err := h.Engine.Repo.Settings(ctx)
	if err != nil {
		return "", err
	}
	cleanup := commitrules.Cleanup{
		Mode:          settings.Get("commit.cleanup"),
		CommentPrefix: cmp.Or(settings.Get("core.commentstring"), settings.Get("core.commentchar")),
		Edited:        os.Getenv("GIT_EDITOR") != ":", // Git sets it so when it starts no editor.
	}
	return cleanup.Subject(message), nil
}
