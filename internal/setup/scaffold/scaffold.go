// Package scaffold writes the files that Treemark adds to a repository,
// without ever replacing what a user wrote.
package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/afero"

	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// An Editor changes files in one working tree, and keeps a list of what it did.
type Editor struct {
	// Root is the directory that relative paths start from.
	Root string
	// DryRun means that the files go to memory. Changes other than to files
	// must then be left out too.
	DryRun  bool
	Changes []Change
	// Notes is what the user should know or do.
	Notes []string

	fs afero.Fs
}

// A Change is one file that was written.
type Change struct {
	Path          string // absolute
	Before, After string
}

// NewEditor returns an editor of the files under root.
func NewEditor(fsys afero.Fs, root string, dryRun bool) *Editor {
	if dryRun {
		fsys = afero.NewCopyOnWriteFs(afero.NewReadOnlyFs(fsys), afero.NewMemMapFs())
	}
	return &Editor{Root: root, DryRun: dryRun, fs: fsys}
}

func (e *Editor) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(e.Root, name)
}

// Read returns a file's text, as this editor has left it.
func (e *Editor) Read(name string) (text string, exists bool, err error) {
	content, err := afero.ReadFile(e.fs, e.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", false, nil
	}
	return string(content), true, err
}

// Write makes a file hold text, in one rename. An existing file keeps its
// permissions, unless mode makes it executable.
func (e *Editor) Write(name, text string, mode fs.FileMode) error {
	path := e.path(name)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if !filepath.IsAbs(name) && !sys.Within(e.Root, path) {
		return fmt.Errorf("%s leads out of the repository through a link, so it is not written: replace the link", name)
	}
	before, exists, err := e.Read(path)
	if err != nil {
		return err
	}
	if info, err := e.fs.Stat(path); err == nil {
		mode = info.Mode().Perm() | mode&0o111
		sameMode := mode == info.Mode().Perm() || runtime.GOOS == "windows" // Windows has no bit for executables.
		if exists && before == text && sameMode {
			return nil
		}
	}
	// A fixed name, so that the next run takes over what a killed one left.
	temp := path + ".treemark-new"
	_ = e.fs.Remove(temp) // It could be a link.
	err = errors.Join(
		e.fs.MkdirAll(filepath.Dir(path), 0o777),
		afero.WriteFile(e.fs, temp, []byte(text), mode),
		e.fs.Chmod(temp, mode),
	)
	if err == nil {
		err = e.fs.Rename(temp, path)
	}
	if err != nil {
		_ = e.fs.Remove(temp)
		return err
	}
	e.Changes = append(e.Changes, Change{Path: path, Before: before, After: text})
	return nil
}

// Create writes a file that is the user's from then on. It leaves an existing one alone.
func (e *Editor) Create(name, text string) error {
	if _, exists, err := e.Read(name); exists || err != nil {
		return err
	}
	return e.Write(name, text, 0o644)
}

// Seal stands in a managed file's comment, where its checksum goes.
const Seal = "[treemark checksum]"

const sealStart = "[treemark "

// Sealed returns text with its checksum in place of [Seal].
func Sealed(text string) string {
	return strings.Replace(text, Seal, sealStart+marker.Hash(text)[:12]+"]", 1)
}

// Managed reports whether Treemark, of any version, wrote a file, and whether
// it is still as it was written.
func Managed(text string) (ours, unedited bool) {
	text = plaintext.Decode([]byte(text))
	before, rest, opened := strings.Cut(text, sealStart)
	_, after, closed := strings.Cut(rest, "]")
	return opened && closed, opened && closed && Sealed(before+Seal+after) == text
}

// Manage writes a file whose text holds [Seal], and keeps it up to date for as
// long as nobody edits it. It reports whether the file now has that text.
func (e *Editor) Manage(name, text string, mode fs.FileMode) (bool, error) {
	before, exists, err := e.Read(name)
	if err != nil {
		return false, err
	}
	if _, unedited := Managed(before); exists && !unedited {
		return false, nil
	}
	text = Sealed(text)
	if mode&0o111 == 0 && plaintext.Decode([]byte(before)) == text {
		return true, nil
	}
	return true, e.Write(name, text, mode)
}

// Ignore appends a line to .gitignore, unless it is there.
func (e *Editor) Ignore(pattern string) error {
	text, _, err := e.Read(".gitignore")
	if err != nil {
		return err
	}
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		if strings.TrimSpace(line) == pattern {
			return nil
		}
	}
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += newline
	}
	return e.Write(".gitignore", text+pattern+newline, 0o644)
}
