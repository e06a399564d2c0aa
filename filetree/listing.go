// Package filetree describes the files of a git tree, as plain data.
package filetree

import (
	"strings"
	"sync"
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
	// byPath serves to search the directories that are large.
	byPath func() map[string]Entry
}

// NewListing returns the listing of the tree with an id. Entries holds its
// files and directories, in git's order.
func NewListing(id string, entries []Entry) *Listing {
	l := &Listing{
		ID:       id,
		Files:    make([]Entry, 0, len(entries)),
		children: map[string][]Entry{},
	}
	for _, entry := range entries {
		if entry.Mode != Directory {
			l.Files = append(l.Files, entry)
		}
	}
	for rest := entries; len(rest) > 0; {
		dir := Dir(rest[0].Path)
		end := 1
		for end < len(rest) && Dir(rest[end].Path) == dir {
			end++
		}
		if earlier := l.children[dir]; earlier != nil {
			l.children[dir] = append(earlier, rest[:end]...)
		} else {
			l.children[dir] = rest[:end:end] // Most directories come in one piece, and need no copy.
		}
		rest = rest[end:]
	}
	l.byPath = sync.OnceValue(func() map[string]Entry {
		byPath := make(map[string]Entry, len(entries))
		for _, entry := range entries {
			byPath[entry.Path] = entry
		}
		return byPath
	})
	return l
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
	if path == "." {
		return Entry{Path: ".", Mode: Directory, ID: l.ID}, true
	}
	const large = 128
	siblings := l.children[Dir(path)]
	if len(siblings) > large {
		entry, ok := l.byPath()[path]
		return entry, ok
	}
	for _, entry := range siblings {
		if entry.Path == path {
			return entry, true
		}
	}
	return Entry{}, false
}

// Nearest returns the entry at path, or else that of the nearest path above it.
// Opaque means that it is a link or a submodule, whose content is not listed.
func (l *Listing) Nearest(path string) (entry Entry, opaque bool) {
	for {
		if entry, ok := l.Find(path); ok {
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
