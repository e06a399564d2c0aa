package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/treemark/treemark/filetree"
)

// ConversionFiles lists the files of a tree that say what its blobs become on disk.
func ConversionFiles(listing *filetree.Listing) (files []filetree.Entry) {
	for _, entry := range listing.Files {
		isAttributes := entry.Path == ".gitattributes" || strings.HasSuffix(entry.Path, "/.gitattributes")
		if entry.Mode.Regular() && (isAttributes || entry.Path == ".lfsconfig") {
			files = append(files, entry)
		}
	}
	return files
}

// FiltersIn names the filters that the text of attribute files mentions, in order.
func FiltersIn(attributes string) (names []string) {
	for word := range strings.FieldsSeq(attributes) {
		if name, isFilter := strings.CutPrefix(word, "filter="); isFilter {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Filters returns, by its path, the name of the filter of each file that has one.
func (r *Repo) Filters(ctx context.Context, listing *filetree.Listing) (map[string]string, error) {
	var paths []string
	for _, entry := range listing.Files {
		if entry.Mode.Regular() {
			paths = append(paths, entry.Path)
		}
	}
	out, err := r.OutputWithStdin(ctx, Terminate(paths, "\x00"), "check-attr", "-z", "--stdin", "filter")
	filters := map[string]string{}
	for record := range slices.Chunk(SplitNUL(out), 3) {
		if len(record) == 3 && record[2] != "unspecified" && record[2] != "unset" {
			filters[record[0]] = record[2]
		}
	}
	return filters, err
}

// WriteFiltered writes what a filter makes of each file of a tree that has it, or that it failed.
func (r *Repo) WriteFiltered(ctx context.Context, tree, filter string, to io.Writer) error {
	listing, err := r.List(ctx, tree)
	if err != nil {
		return err
	}
	filters, err := r.Filters(ctx, listing)
	if err != nil {
		return err
	}
	for _, file := range listing.Files {
		if filters[file.Path] != filter {
			continue
		}
		// With --batch, a path could hold no newline.
		_, err := r.run(ctx, nil, to, []string{"cat-file", "--filters", "--path=" + file.Path, file.ID})
		if _, failed := errors.AsType[*Error](err); failed {
			fmt.Fprint(to, "it failed")
		} else if err != nil {
			return err
		}
		fmt.Fprint(to, "\x00")
	}
	return nil
}
