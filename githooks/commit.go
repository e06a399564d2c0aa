package githooks

import (
	"context"
	"errors"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/policy/commitrules"
)

// preCommit judges the index that git handed over, which under `commit -a` or
// `commit PATH` is not the repository's usual one.
func (h *hook) preCommit(ctx context.Context) error {
	// By pre-merge-commit, git has made the commit's tree already.
	return h.judgeStaged(ctx, h.Name == "pre-commit")
}

func (h *hook) judgeStaged(ctx context.Context, mayFix bool) error {
	tree, err := h.Engine.StagedTree(ctx)
	if err != nil {
		return err
	}
	defer tree.Close()
	// A merge without conflicts adds no line of its own, and pre-push sees those that it brings in.
	var scan *commitrules.Scan
	if h.Name != "pre-merge-commit" {
		scan = commitrules.ScanStaged(ctx, tree)
		defer scan.Stop()
	}
	cfg, err := tree.Config(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(commitrules.Protected(ctx, h.Engine.Repo, cfg), h.flagSubjectRule(cfg)); err != nil {
		return err
	}
	// These go first, since a failing check could print the secret.
	if scan != nil {
		err := scan.Verdict(cfg.Commit)
		if !h.skipsRules() {
			err = errors.Join(err, commitrules.StagedLines(ctx, tree, h.Output))
		}
		if err != nil {
			return err
		}
	}
	if mayFix && cfg.Hooks.Fix {
		fixed, err := h.fixStaged(ctx, tree)
		if err != nil {
			return err
		}
		if fixed {
			return h.judgeStaged(ctx, false) // It is another tree now, which must meet every rule too.
		}
	}
	if strings.HasSuffix(h.Engine.Repo.IndexFile, ".lock") {
		// Git drops this index if the commit is refused, so advice must be about the working tree.
		tree.RerunArgs = ""
	}
	return h.judge(ctx, tree, request(checks.Verify))
}
