package git

import (
	"context"
	"fmt"
	"strings"

	"github.com/treemark/treemark/filetree"
)

// List reads the tree with the given id.
func (r *Repo) List(ctx context.Context, tree string) (*filetree.Listing, error) {
	out, err := r.Output(ctx, "ls-tree", "-r", "-t", "-z", "--full-tree", tree)
	if err != nil {
		return nil, err
	}
	return parseListing(tree, out)
}

func parseListing(tree, out string) (*filetree.Listing, error) {
	entries := make([]filetree.Entry, strings.Count(out, "\x00"))
	for i := range entries {
		var record string
		record, out, _ = strings.Cut(out, "\x00")
		head, path, _ := strings.Cut(record, "\t")
		mode, rest, _ := strings.Cut(head, " ")
		_, id, _ := strings.Cut(rest, " ")
		if id == "" || path == "" {
			return nil, fmt.Errorf("git ls-tree printed %q, which is not an entry", record)
		}
		entries[i] = filetree.Entry{Path: path, Mode: filetree.Mode(mode), ID: id}
	}
	return filetree.NewListing(tree, entries), nil
}
