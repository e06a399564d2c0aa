package linkonce

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/treemark/treemark/internal/golang/gosrc"
	"github.com/treemark/treemark/internal/golang/reach"
)

// A writer makes the files of one overlay.
type writer struct {
	*Layout
	// root is where the snapshot is.
	root string
	race bool
	// files is by absolute path.
	files map[string]string
}

func (w *writer) add(dir, name, content string) { w.files[filepath.Join(w.root, dir, name)] = content }

// read returns a file as it was parsed. A filter may have written something else on disk.
func (w *writer) read(file *reach.File) ([]byte, error) {
	source, err := os.ReadFile(filepath.Join(w.root, file.Path))
	if err == nil && gosrc.HashOf(source) != file.Hash {
		source = bytes.ReplaceAll(source, []byte("\r\n"), []byte("\n"))
	}
	if err == nil && gosrc.HashOf(source) != file.Hash {
		err = fmt.Errorf("%s differs on disk from what git holds", file.Path)
	}
	return source, err
}

// addMarks overlays a package with functions that mark their slots.
func (w *writer) addMarks(pkg *reach.Package) error {
	if !pkg.Followed || pkg.Embedded {
		return nil
	}
	for _, file := range pkg.Sources {
		source, err := w.read(file)
		if err != nil {
			return err
		}
		if marked := w.withMarks(pkg, file, source); marked != "" {
			w.add(".", file.Path, marked)
		}
	}
	return nil
}

// addTests overlays test files as ordinary files of dir, under their real names for all that prints them.
func (w *writer) addTests(pkg *reach.Package, dir string, files []*reach.File) error {
	for i, file := range files {
		source, err := w.read(file)
		if err != nil {
			return err
		}
		// An importer's tests would not have had this file.
		guarded := withStatements(file, source, func(d *gosrc.Decl) string {
			if d.Kind != gosrc.Func || !d.Runs {
				return ""
			}
			return fmt.Sprintf("if _treemark.Tested!=%q{return};", pkg.Path)
		})
		text := strings.TrimPrefix(cmp.Or(guarded, string(source)), "\uFEFF")
		w.add(dir, lastGoFile(pkg, i), "//line "+filepath.Join(w.root, file.Path)+":1:1\n"+text)
	}
	return nil
}

// withMarks returns "" for a file without functions.
func (w *writer) withMarks(pkg *reach.Package, file *reach.File, source []byte) string {
	// Reading first keeps goroutines from contending for the table's memory.
	mark := "if _treemark.Table[%[1]d]==0{_treemark.Table[%[1]d]=1};"
	if w.race {
		mark = "_treemark.Mark(%d);"
	}
	return withStatements(file, source, func(d *gosrc.Decl) string { return fmt.Sprintf(mark, reach.SlotOf(pkg.Path, d)) })
}

// withStatements starts functions with a statement, on the line of the brace, so no
// line moves. It returns "" if no function gets one.
func withStatements(file *reach.File, source []byte, statementFor func(*gosrc.Decl) string) string {
	var text strings.Builder
	text.Write(source[:file.NameEnd])
	text.WriteString(`;import _treemark "` + firstPackage + `/hits"`)
	copied := file.NameEnd
	for _, d := range file.Decls {
		if d.BodyStart == 0 {
			continue
		}
		if statement := statementFor(d); statement != "" {
			text.Write(source[copied:d.BodyStart])
			text.WriteString(statement)
			copied = d.BodyStart
		}
	}
	if copied == file.NameEnd {
		return ""
	}
	text.Write(source[copied:])
	return text.String()
}
