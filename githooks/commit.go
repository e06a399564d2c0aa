package githooks

import (
	"context"
	"errors"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/policy/commitrules"
)

// preCommit judges the index that git handed over, which under `commit -a` or
// `commit PATH` is not the repository's usual one.
func (h *hook) preCommit(ctx context.Context) error {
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
		if err := errors.Join(scan.Verdict(cfg.Commit), commitrules.StagedLines(ctx, tree, h.Output)); err != nil {
			return err
		}
	}
	return h.judge(ctx, tree, engine.Request{Tier: checks.Verify})
}
