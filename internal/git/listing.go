package git

import (
	"context"
	"fmt"
	"strings"
)

// A Mode is the kind of a tree entry, as git writes it.
type Mode string

// The modes that are not regular files.
const (
	Directory Mode = "040000"
	Symlink   Mode = "120000"
	Gitlink   Mode = "160000"
)

// Regular reports whether the mode is a file's, executable or not.
func (m Mode) Regular() bool { return strings.HasPrefix(string(m), "100") }

// An Entry is one path in a tree.
type Entry struct {
	Path string // from the root, with slashes
	Mode Mode
	ID   string
}

// A Listing is everything in one tree. The root's path is ".".
type Listing struct {
	ID    string
	Files []Entry // all that is not a directory, in git's order

	children map[string][]Entry
	byPath   map[string]Entry
}

// List reads the tree with the given id.
func (r *Repo) List(ctx context.Context, tree string) (*Listing, error) {
	out, err := r.Output(ctx, "ls-tree", "-r", "-t", "-z", "--full-tree", tree)
	if err != nil {
		return nil, err
	}
	return parseListing(tree, out)
}

func parseListing(tree, out string) (*Listing, error) {
	records := SplitNUL(out)
	l := &Listing{ID: tree, Files: make([]Entry, 0, len(records)), children: map[string][]Entry{}, byPath: make(map[string]Entry, len(records))}
	l.byPath["."] = Entry{Path: ".", Mode: Directory, ID: tree}
	for _, record := range records {
		head, path, _ := strings.Cut(record, "\t")
		mode, rest, _ := strings.Cut(head, " ")
		_, id, _ := strings.Cut(rest, " ")
		if id == "" || path == "" {
			return nil, fmt.Errorf("git ls-tree printed %q, which is not an entry", record)
		}
		entry := Entry{Path: path, Mode: Mode(mode), ID: id}
		l.byPath[path] = entry
		l.children[Dir(path)] = append(l.children[Dir(path)], entry)
		if entry.Mode != Directory {
			l.Files = append(l.Files, entry)
		}
	}
	return l, nil
}

// Dir is path.Dir for a path that is already clean, at a fraction of the cost.
func Dir(path string) string {
	if slash := strings.LastIndexByte(path, '/'); slash >= 0 {
		return path[:slash]
	}
	return "."
}

// Find returns the entry at path.
func (l *Listing) Find(path string) (Entry, bool) {
	entry, ok := l.byPath[path]
	return entry, ok
}

// Owner returns the submodule or symbolic link that path is or lies below.
// The listing does not say what is there.
func (l *Listing) Owner(path string) (Entry, bool) {
	for {
		if entry, ok := l.byPath[path]; ok {
			return entry, entry.Mode == Gitlink || entry.Mode == Symlink
		}
		path = Dir(path)
	}
}

// Children returns the entries directly in dir.
func (l *Listing) Children(dir string) []Entry { return l.children[dir] }

// Walk calls visit for everything below dir that is not a directory.
func (l *Listing) Walk(dir string, visit func(Entry)) {
	for _, entry := range l.children[dir] {
		if entry.Mode == Directory {
			l.Walk(entry.Path, visit)
		} else {
			visit(entry)
		}
	}
}
