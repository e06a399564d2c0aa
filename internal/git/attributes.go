package git

import (
	"context"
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

// Filters returns the name of the filter of each path that has one.
func (r *Repo) Filters(ctx context.Context, paths []string) (map[string]string, error) {
	out, err := r.OutputWithStdin(ctx, Terminate(paths, "\x00"), "check-attr", "-z", "--stdin", "filter")
	filters := map[string]string{}
	for record := range slices.Chunk(SplitNUL(out), 3) {
		if len(record) == 3 && record[2] != "unspecified" && record[2] != "unset" {
			filters[record[0]] = record[2]
		}
	}
	return filters, err
}
