package command

import (
	"context"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/sys"
)

// usedForSiblings returns those of a command's files that it may have used to judge
// another of them, as when a script sources one or a document links to one.
//
// Such a file is named in another. With a tracer, it must also have been used
// more often than a file that none names, which clears a tool that follows no names.
func (r *lineRun) usedForSiblings(ctx context.Context, files []string, used checks.Usage) (map[string]bool, error) {
	root := sys.RealPath(r.exec.Path("."))
	times := func(file string) int { return used.Times[filepath.Join(root, file)] }
	isUsedAgain := func(file string) bool { return times(file) > 1 }
	if len(files) < 2 || used.Traced && !slices.ContainsFunc(files, isUsedAgain) {
		return nil, nil
	}
	named, err := r.namedBySiblings(ctx, files, used.Traced)
	if err != nil || !used.Traced {
		return named, err
	}
	var usual []int
	for _, file := range files {
		if !named[file] && used.Paths[filepath.Join(root, file)].Has(checks.Read) {
			usual = append(usual, times(file))
		}
	}
	limit := 1
	if len(usual) > 0 {
		limit = slices.Min(usual)
	}
	for file := range named {
		if times(file) <= limit {
			delete(named, file)
		}
	}
	return named, nil
}

// maxSearched is how much of a file is searched for names.
const maxSearched = 4 << 20

// namedBySiblings returns the files whose name, or with byStem that name less its extension, is a word in another.
func (r *lineRun) namedBySiblings(ctx context.Context, files []string, byStem bool) (map[string]bool, error) {
	entries := make([]filetree.Entry, len(files))
	unnamed := map[string][]string{}
	for i, file := range files {
		entries[i], _ = r.tree.Listing().Find(file)
		names := strings.FieldsFunc(path.Base(file), endsName)
		if len(names) == 0 {
			continue
		}
		name := names[len(names)-1]
		unnamed[name] = append(unnamed[name], file)
		if stem := strings.TrimSuffix(name, path.Ext(name)); byStem && stem != name {
			unnamed[stem] = append(unnamed[stem], file)
		}
	}
	named := map[string]bool{}
	err := r.tree.StreamFiles(ctx, entries, func(entry filetree.Entry, _ int64, content io.Reader) error {
		isSibling := func(file string) bool {
			if file == entry.Path {
				return false
			}
			named[file] = true
			return true
		}
		text, err := io.ReadAll(io.LimitReader(content, maxSearched))
		for word := range strings.FieldsFuncSeq(string(text), endsName) {
			for _, name := range append(strings.Split(word, "."), strings.TrimRight(word, ".")) {
				if waiting := unnamed[name]; len(waiting) > 0 {
					unnamed[name] = slices.DeleteFunc(waiting, isSibling)
				}
			}
		}
		return err
	})
	return named, err
}

func endsName(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
}
