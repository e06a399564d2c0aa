package builtin

import (
	"context"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/builtin/golang"
	"github.com/treemark/treemark/internal/config"
)

// Neighbours lists the directories beside the checkout that a tree's code is built with.
func Neighbours(ctx context.Context, cfg *config.Config, tree checks.Tree) []string {
	return golang.New(cfg).Neighbours(ctx, tree)
}
