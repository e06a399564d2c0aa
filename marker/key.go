// Package marker remembers what has passed. A [Marker] speaks for a whole
// tree, a [Pass] for one unit of one check, and both say what they depend on
// as a list of [Fact]s.
//
// The [Store] is a cache. Any number of local processes may share it, and
// whatever is missing, damaged or of another version reads as a miss.
package marker

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Kind says what a fact is about, and so how to find its present value.
type Kind string

// Facts about the machine. A marker holds while these do.
const (
	Platform  Kind = "platform"  // the operating system and architecture
	Go        Kind = "go"        // the toolchain, and its settings, that a go line selects
	Tool      Kind = "tool"      // the content of a program on PATH
	Env       Kind = "env"       // a digest of a variable's value
	Carry     Kind = "carry"     // the content of ignored files that checks need
	Outside   Kind = "outside"   // the content of a module outside the repository
	Submodule Kind = "submodule" // whether a submodule has been cloned

	Conversion  Kind = "conversion"  // how git turns blobs into files: the user's attributes, or a filter
	Path        Kind = "path"        // what is at a path outside the tree: a file's content, a link's target, or nothing
	Names       Kind = "names"       // the names in a directory outside the tree
	Stamps      Kind = "stamps"      // the timestamps of many such paths, which stand for them in a marker
	Programs    Kind = "programs"    // the state of all the programs on PATH
	Environment Kind = "environment" // a digest of each variable, less those that are ignored
	History     Kind = "history"     // the commit under the tree, the branch's name, or some refs
	Port        Kind = "port"        // whether anything listens at a local address
	Lease       Kind = "lease"       // whether a pass that rests on something unseen is still young enough
)

// Facts about the tree. A marker's tree id stands for them all.
const (
	Tree       Kind = "tree"       // all of it
	File       Kind = "file"       // a file's content, a directory's names, or a path's absence
	Stat       Kind = "stat"       // the same, but of a directory only that it exists
	Files      Kind = "files"      // the content of a set of files
	Definition Kind = "definition" // a check's settings, or a module's
	Module     Kind = "module"     // the version of a Go module from outside
	Import     Kind = "import"     // the key of an imported package's manifest
	Part       Kind = "part"       // the key of a manifest that several units share
	Need       Kind = "need"       // the key of a check that left files for this one
)

// OfTree reports whether a tree's id fixes the facts of this kind. The others
// are about the machine, and can change while the tree does not.
func (k Kind) OfTree() bool {
	switch k {
	case Tree, File, Stat, Files, Definition, Module, Import, Part, Need:
		return true
	}
	return false
}

// A Ref names a fact without giving its value.
type Ref struct {
	Kind Kind
	Name string
}

// Values that mean the same for every kind of fact.
const (
	// Absent is the value of a fact about something that is not there.
	Absent = "absent"
	// Directory is the value of a [Stat] fact about a directory.
	Directory = "directory"
)

// ListingValue is the value of a [File] fact about a directory with these names in it.
func ListingValue(names []byte) string { return Directory + ":" + Hash(names) }

// IsListing reports whether a fact is about the names in a directory.
func (f Fact) IsListing() bool { return strings.HasPrefix(f.Value, Directory+":") }

// Ref returns what the fact is about.
func (f Fact) Ref() Ref { return Ref{f.Kind, f.Name} }

// A Fact is one thing that a pass depends on, with the value it had.
type Fact struct {
	Kind  Kind
	Name  string
	Value string
}

// AppendText writes the fact as one line: kind, name, value.
func (f Fact) AppendText(text []byte) ([]byte, error) {
	text = append(text, f.Kind...)
	for _, field := range [...]string{f.Name, f.Value} {
		text = append(text, ' ')
		if strings.ContainsFunc(field, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' }) {
			text = strconv.AppendQuote(text, field)
		} else {
			text = append(text, field...)
		}
	}
	return text, nil
}

// MarshalText keeps every byte of a name, which JSON alone would not.
func (f Fact) MarshalText() ([]byte, error) { return f.AppendText(nil) }

// UnmarshalText reads what MarshalText wrote.
func (f *Fact) UnmarshalText(text []byte) error {
	kind, rest, _ := strings.Cut(string(text), " ")
	f.Kind = Kind(kind)
	for _, field := range []*string{&f.Name, &f.Value} {
		if !strings.HasPrefix(rest, `"`) {
			*field, rest, _ = strings.Cut(rest, " ")
			continue
		}
		quoted, err := strconv.QuotedPrefix(rest)
		if err != nil {
			return fmt.Errorf("bad fact %q: %w", text, err)
		}
		*field, _ = strconv.Unquote(quoted)
		rest = strings.TrimPrefix(rest[len(quoted):], " ")
	}
	return nil
}

// A Manifest is the readable form of a key.
type Manifest []Fact

// Key hashes the manifest.
func (m Manifest) Key() string {
	text := make([]byte, 0, 96*len(m))
	for _, fact := range m {
		text, _ = fact.AppendText(text)
		text = append(text, '\n')
	}
	return Hash(text)
}

// Sorted returns the facts in a fixed order, each once.
func (m Manifest) Sorted() Manifest {
	m = slices.Clone(m)
	slices.SortFunc(m, func(a, b Fact) int {
		if a.Kind != b.Kind {
			return strings.Compare(string(a.Kind), string(b.Kind))
		}
		if a.Name != b.Name {
			return strings.Compare(a.Name, b.Name)
		}
		return strings.Compare(a.Value, b.Value)
	})
	return slices.Compact(m)
}

// Hash is the digest used for every key and value: 128 bits of SHA-256.
func Hash[T string | []byte](content T) string {
	sum := sha256.Sum256([]byte(content))
	return hex.EncodeToString(sum[:16])
}
