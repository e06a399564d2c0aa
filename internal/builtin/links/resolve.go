package links

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/treemark/treemark/filetree"
)

// maxSymlinks is how many symbolic links Linux follows in one path.
const maxSymlinks = 40

// A Resolver finds what a path in a tree leads to, by way of its symbolic links.
type Resolver struct {
	listing *filetree.Listing
	targets map[string]string // of the symbolic links, by path
}

// NewResolver reads a tree's symbolic links.
func NewResolver(ctx context.Context, files filetree.Reader, listing *filetree.Listing) (*Resolver, error) {
	r := &Resolver{listing: listing, targets: map[string]string{}}
	var symlinks []filetree.Entry
	for _, entry := range listing.Files {
		if entry.Mode == filetree.Symlink {
			symlinks = append(symlinks, entry)
		}
	}
	return r, files.ReadFiles(ctx, symlinks, func(entry filetree.Entry, target []byte) error {
		r.targets[entry.Path] = string(target)
		return nil
	})
}

// Find returns the entry that a clean path leads to, or why there is none.
// The inside of a submodule is taken on trust, and its entry is empty.
func (r *Resolver) Find(file string) (_ filetree.Entry, problem string) {
	for range maxSymlinks {
		if file == ".." || strings.HasPrefix(file, "../") || path.IsAbs(file) {
			return filetree.Entry{}, "it leads out of the repository"
		}
		switch entry, _ := r.listing.Nearest(file); {
		case entry.Mode == filetree.Gitlink:
			return filetree.Entry{}, ""
		case entry.Mode == filetree.Symlink && path.IsAbs(r.targets[entry.Path]):
			file = r.targets[entry.Path]
		case entry.Mode == filetree.Symlink:
			file = path.Join(filetree.Dir(entry.Path), r.targets[entry.Path], file[len(entry.Path):])
		case entry.Path == file:
			return entry, ""
		default:
			return filetree.Entry{}, r.missing(entry, file)
		}
	}
	return filetree.Entry{}, "it leads into a loop of symbolic links"
}

// missing explains that a file is not there, given the nearest entry above it.
func (r *Resolver) missing(above filetree.Entry, file string) string {
	for _, entry := range r.listing.Children(above.Path) {
		if len(entry.Path) <= len(file) && strings.EqualFold(entry.Path+"/", (file + "/")[:len(entry.Path)+1]) {
			return fmt.Sprintf("case matters, and the tree has %q", entry.Path)
		}
	}
	return fmt.Sprintf("the tree has no %.200q", file)
}
