package filetree

import (
	"bytes"
	"context"
	"errors"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// A Reader gives the content of a tree's files.
type Reader interface {
	// ReadFiles calls visit for each entry in turn. The content is valid only during the call.
	ReadFiles(ctx context.Context, entries []Entry, visit func(Entry, []byte) error) error
}

// MapFiles returns what work makes of the content of each entry, using every core.
func MapFiles[T any](ctx context.Context, r Reader, entries []Entry, work func(Entry, []byte) T) ([]T, error) {
	results := make([]T, len(entries))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	next := 0
	err := r.ReadFiles(ctx, entries, func(entry Entry, content []byte) error {
		result := &results[next]
		next++
		if len(content) > 4<<20 { // A copy for each core would take too much memory.
			*result = work(entry, content)
			return ctx.Err()
		}
		content = bytes.Clone(content)
		group.Go(func() error {
			*result = work(entry, content)
			return nil
		})
		return ctx.Err()
	})
	return results, errors.Join(err, group.Wait())
}
