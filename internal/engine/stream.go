package engine

import (
	"context"

	"github.com/treemark/treemark/filetree"
)

func (f *treeFacts) StreamFiles(ctx context.Context, entries []filetree.Entry, visit filetree.StreamVisitor) error {
	return f.repo.StreamFiles(ctx, entries, visit)
}
