package git

import (
	"context"
	"fmt"
	"io"

	"github.com/treemark/treemark/filetree"
)

// StreamFiles calls visit with the size and the content of each entry, and fails if one is missing.
func (r *Repo) StreamFiles(ctx context.Context, entries []filetree.Entry, visit filetree.StreamVisitor) error {
	ids := make([]string, len(entries))
	for i, entry := range entries {
		ids[i] = entry.ID
	}
	next := 0
	err := r.streamObjects(ctx, ids, func(i int, size int64, content io.Reader) error {
		if i != next {
			return nil
		}
		next++
		return visit(entries[i], size, content)
	})
	if err == nil && next < len(entries) {
		return fmt.Errorf("git has lost the content of %q: run `git fsck`", entries[next].Path)
	}
	return err
}
