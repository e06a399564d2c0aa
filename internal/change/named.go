package change

import (
	"context"
	"go/scanner"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/golang/gosrc"
)

// namedByTests finds, for each document, a Go test whose source has its path: from
// the test's own directory, or from the root. CI can know this, though it ran no test yet.
func (c Classifier) namedByTests(ctx context.Context, listing *filetree.Listing, docs []string) (map[string]string, error) {
	isDocument := map[string]bool{}
	for _, doc := range docs {
		isDocument[doc] = true
	}
	namedBy := map[string]string{}
	note := func(test filetree.Entry, names []string) {
		for _, name := range names {
			fromRoot := strings.TrimPrefix(path.Clean("/"+name), "/")
			for _, candidate := range [...]string{path.Join(filetree.Dir(test.Path), name), fromRoot} {
				if earlier, known := namedBy[candidate]; isDocument[candidate] && (!known || test.Path < earlier) {
					namedBy[candidate] = test.Path
				}
			}
		}
	}
	known := c.Cache.Table("paths that tests name")
	defer known.Save()
	var unread []filetree.Entry
	for _, file := range listing.Files {
		if !gosrc.IsGoFile(file) || !strings.HasSuffix(file.Path, "_test.go") || gosrc.Vendored(file.Path) {
			continue
		}
		if names, found := known.Get(file.ID); found {
			note(file, strings.Fields(names))
		} else {
			unread = append(unread, file)
		}
	}
	err := c.Files.ReadFiles(ctx, unread, func(file filetree.Entry, source []byte) error {
		names := pathsIn(source)
		known.Set(file.ID, strings.Join(names, " "))
		note(file, names)
		return nil
	})
	return namedBy, err
}

// pathsIn returns the words in a source's strings that could be paths of files.
func pathsIn(source []byte) []string {
	var paths []string
	var joined []string // the strings so far of a list such as filepath.Join takes
	var tokens scanner.Scanner
	tokens.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	for {
		_, kind, literal := tokens.Scan()
		switch kind {
		case token.EOF:
			slices.Sort(paths)
			return slices.Compact(paths)
		case token.STRING:
			text, _ := strconv.Unquote(literal)
			joined = append(joined, text)
			words := strings.FieldsFunc(text, isBetweenPaths)
			if len(joined) > 1 && len(joined) <= maxJoined {
				words = append(words, strings.FieldsFunc(path.Join(joined...), isBetweenPaths)...)
			}
			paths = append(paths, slices.DeleteFunc(words, isNoFileName)...)
		case token.COMMA:
		default:
			joined = nil
		}
	}
}

// maxJoined is more strings than anyone joins into a path. A longer list is a table.
const maxJoined = 8

func isBetweenPaths(r rune) bool { return r <= ' ' || strings.ContainsRune(`"'=<>|;,()`, r) }

// isNoFileName is true of a word that has neither an extension nor the capitals of a LICENSE.
func isNoFileName(word string) bool {
	name := path.Base(word)
	return len(path.Ext(name)) < 2 && (name != strings.ToUpper(name) || name == strings.ToLower(name))
}
