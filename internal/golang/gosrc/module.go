// Package gosrc knows the Go code in a tree: its modules, what each source
// file says before its first declaration, and the import graph.
package gosrc

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/shell"
)

// A Module is one Go module in the tree. Its paths start at the root.
type Module struct {
	Dir string
	// Work is the go.work that uses the module, or "".
	Work string
	// GoLines is the lines that select the toolchain, such as "go 1.26.0".
	GoLines string
	// Godebug is the settings that its test binaries start with.
	Godebug string
	// Reach is the directories of the modules in the tree that it builds with, its own first.
	Reach []string
	// Outside is the absolute directories of the modules it takes from elsewhere on this machine.
	Outside []string
}

// Hidden reports whether the go command passes over a path when it looks for packages.
func Hidden(file string) bool {
	for part := range strings.SplitSeq(file, "/") {
		if part == "testdata" || part == "vendor" || part[0] == '_' || part[0] == '.' && part != "." {
			return true
		}
	}
	return false
}

// ModuleDirs lists the directories of the modules that are checked by default.
func ModuleDirs(listing *filetree.Listing) []string {
	var dirs []string
	for _, entry := range listing.Files {
		if (entry.Path == "go.mod" || strings.HasSuffix(entry.Path, "/go.mod")) && !Hidden(entry.Path) {
			dirs = append(dirs, filetree.Dir(entry.Path))
		}
	}
	slices.Sort(dirs)
	return dirs
}

// Owners finds the module that a path belongs to.
type Owners struct {
	Listing *filetree.Listing
	byDir   map[string]string
}

// Of returns the directory of the nearest go.mod at or above dir, or "".
func (o *Owners) Of(dir string) string {
	owner, known := o.byDir[dir]
	if known {
		return owner
	}
	if _, ok := o.Listing.Find(path.Join(dir, "go.mod")); ok {
		owner = dir
	} else if dir != "." {
		owner = o.Of(filetree.Dir(dir))
	}
	if o.byDir == nil {
		o.byDir = map[string]string{}
	}
	o.byDir[dir] = owner
	return owner
}

// ReadModule describes the module in dir. Read returns the text of a go.mod or
// go.work, or nil. Gowork is the user's GOWORK, relative to the root if it is
// in the repository. A file that does not parse is left for go to complain of.
func ReadModule(dir, gowork string, read func(path string) []byte) (*Module, error) {
	m := &Module{Dir: dir, Reach: []string{dir}}
	if filepath.IsAbs(gowork) {
		return nil, fmt.Errorf("GOWORK names %s, which a fresh clone would not have: unset it, or set it to off", gowork)
	}
	mains := []string{dir}
	var replaces []replacement
	if file, work := findWork(dir, gowork, read); work != nil {
		m.Work, m.GoLines, m.Godebug = file, goLines(work.Go, work.Toolchain), godebug(work.Godebug)
		for _, use := range work.Use {
			if err := m.reach(file, use.Path, "go work edit -dropuse="+shell.Quote(use.Path)); err != nil {
				return nil, err
			}
		}
		mains = slices.Clone(m.Reach)
		for _, r := range work.Replace {
			replaces = append(replaces, replacement{file, r})
		}
	}
	required := map[string]bool{}
	for _, main := range mains {
		file := path.Join(main, "go.mod")
		parsed, err := modfile.Parse(file, read(file), nil)
		if err != nil {
			continue
		}
		if m.Work == "" {
			m.GoLines, m.Godebug = goLines(parsed.Go, parsed.Toolchain), godebug(parsed.Godebug)
		}
		for _, r := range parsed.Require {
			required[r.Mod.Path] = true
		}
		for _, r := range parsed.Replace {
			replaces = append(replaces, replacement{file, r})
		}
	}
	for _, r := range replaces {
		if r.New.Version != "" {
			continue
		}
		remedy := "go " + strings.TrimPrefix(path.Ext(r.file), ".") + " edit -dropreplace=" + shell.Quote(r.Old.Path)
		if err := m.reach(r.file, r.New.Path, remedy); err != nil && required[r.Old.Path] {
			return nil, err
		}
	}
	return m, nil
}

type replacement struct {
	file string
	*modfile.Replace
}

// findWork returns the go.work in force for the module in dir, if it uses the module.
func findWork(dir, gowork string, read func(string) []byte) (string, *modfile.WorkFile) {
	if gowork == "off" {
		return "", nil
	}
	file := gowork
	if file == "" || file == "auto" {
		for above := dir; ; above = filetree.Dir(above) {
			if file = path.Join(above, "go.work"); read(file) != nil || above == "." {
				break
			}
		}
	}
	work, err := modfile.ParseWork(file, read(file), nil)
	if err != nil {
		return file, new(modfile.WorkFile)
	}
	if !slices.ContainsFunc(work.Use, func(use *modfile.Use) bool { return path.Join(filetree.Dir(file), use.Path) == dir }) {
		return "", nil
	}
	return file, work
}

// reach notes a directory that a go.mod or go.work names.
func (m *Module) reach(file, target, remedy string) error {
	dir := path.Join(filetree.Dir(file), filepath.ToSlash(target))
	switch {
	case filepath.IsAbs(target):
		m.Outside = append(m.Outside, filepath.Clean(target))
	case !filepath.IsLocal(dir):
		return fmt.Errorf("%s points to %s, outside the repository, so it would not work on a fresh clone: move that module in, or run `%s` in %s",
			file, target, remedy, filetree.Dir(file))
	case !slices.Contains(m.Reach, dir):
		m.Reach = append(m.Reach, dir)
	}
	return nil
}

func goLines(language *modfile.Go, toolchain *modfile.Toolchain) string {
	var lines []string
	if language != nil {
		lines = append(lines, "go "+language.Version)
	}
	if toolchain != nil {
		lines = append(lines, "toolchain "+toolchain.Name)
	}
	return strings.Join(lines, ", ")
}

func godebug(settings []*modfile.Godebug) string {
	var text string
	for _, setting := range settings {
		text += setting.Key + "=" + setting.Value + ","
	}
	return text
}
