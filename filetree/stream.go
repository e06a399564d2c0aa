package filetree

import (
	"context"
	"io"
)

// A Streamer gives the content of a tree's files without holding it in memory, so they may be of any size.
type Streamer interface {
	// StreamFiles calls visit for each entry in turn. Visit need not read all the content.
	StreamFiles(ctx context.Context, entries []Entry, visit StreamVisitor) error
}

// A StreamVisitor is given one file. The reader is valid only during the call.
type StreamVisitor func(entry Entry, size int64, content io.Reader) error
