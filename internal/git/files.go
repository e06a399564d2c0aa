package git

import (
	"context"
	"errors"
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

// ReadFiles is [Repo.StreamFiles] with each content in memory. That is valid only during the call.
func (r *Repo) ReadFiles(ctx context.Context, entries []filetree.Entry, visit func(filetree.Entry, []byte) error) error {
	var content []byte
	return r.StreamFiles(ctx, entries, func(entry filetree.Entry, size int64, object io.Reader) (err error) {
		content, err = readInto(content, object, size)
		if errors.Is(err, errTooLarge) {
			return fmt.Errorf("%q is larger than 64 MiB: leave it out of the files or paths in treemark.toml", entry.Path)
		}
		if err != nil {
			return err
		}
		return visit(entry, content)
	})
}
