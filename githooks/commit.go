package githooks

import (
	"context"

	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/engine"
)

// preCommit judges the index that git handed over, which under `commit -a` or
// `commit PATH` is not the repository's usual one.
func (h *Hook) preCommit(ctx context.Context) error {
	tree, err := h.Engine.StagedTree(ctx)
	if err != nil {
		return err
	}
	defer tree.Close()
	return h.judge(ctx, tree, engine.Request{Tier: config.Verify})
}
