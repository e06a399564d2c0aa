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
	"golang.org/x/mod/module"

	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/shell"
)

// A Module is one Go module in the tree. Its paths start at the root.
type Module struct {
	Dir string
	// Work is the go.work in force for the module, or "". Go refuses a module that it does not use.
	Work string
	// Apart means that a go.work leaves it out, and that it has no package for go to refuse.
	Apart bool
	// Placeholder is a module that it requires at a version that does not exist, and finds only through go.work.
	Placeholder string
	// GoLines is the lines that select the toolchain, such as "go 1.26.0".
	GoLines string
	// Godebug is the settings that its test binaries start with.
	Godebug string
	// Reach is the directories of the modules in the tree that it builds with, its own first.
	Reach []string
	// Outside is the directories of the modules it takes from elsewhere on this
	// machine. Each is absolute, or starts with "../".
	Outside []string
	// FlagFiles is the files that flags such as -modfile and -overlay have go read.
	// Each is absolute, or starts at the root.
	FlagFiles []string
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

// A Layout is all that decides which modules go builds together.
type Layout struct {
	Listing *filetree.Listing
	// Read returns the text of a file such as a go.mod, or nil.
	Read func(path string) []byte
	// GOWORK is the user's, from the root if it is in the repository.
	GOWORK string
	// Flags is all that go may be given.
	Flags []string
}

// Module describes the module in dir. A file that does not parse is left for go to complain of.
func (l Layout) Module(dir string) (*Module, error) {
	if filepath.IsAbs(l.GOWORK) {
		return nil, fmt.Errorf("GOWORK names %s, which a fresh clone would not have: unset it, or set it to off", l.GOWORK)
	}
	m := &Module{Dir: dir, Reach: []string{dir}}
	replaces, err := l.joinWorkspace(m)
	if err != nil {
		return nil, err
	}
	required := map[string]bool{}
	// note takes in a go.mod whose paths start in the directory of owner.
	note := func(file, owner string) *modfile.File {
		parsed, err := modfile.Parse(file, l.Read(file), nil)
		if err != nil {
			return new(modfile.File)
		}
		for _, r := range parsed.Require {
			required[r.Mod.Path] = true
		}
		for _, r := range parsed.Replace {
			replaces = append(replaces, replacement{owner, r})
		}
		return parsed
	}
	ownFile := path.Join(dir, "go.mod")
	own := note(ownFile, ownFile)
	for _, sibling := range m.Reach[1:] {
		note(path.Join(sibling, "go.mod"), path.Join(sibling, "go.mod"))
	}
	for _, file := range l.flagValues("modfile") {
		note(fromDir(dir, file), ownFile)
	}
	if m.Work == "" {
		m.GoLines = goLines(own.Go, own.Toolchain)
		m.Godebug = godebug(own.Godebug)
	} else {
		m.Placeholder = placeholder(own)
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
	m.FlagFiles = l.flagFiles(dir)
	return m, nil
}

// placeholder returns a module that a go.mod requires at version zero and does not replace, or "".
func placeholder(file *modfile.File) string {
	for _, r := range file.Require {
		isZero := r.Mod.Version == "v0.0.0" || module.IsZeroPseudoVersion(r.Mod.Version)
		isReplaced := slices.ContainsFunc(file.Replace, func(by *modfile.Replace) bool { return by.Old.Path == r.Mod.Path })
		if isZero && !isReplaced {
			return r.Mod.Path
		}
	}
	return ""
}

type replacement struct {
	file string
	*modfile.Replace
}

// joinWorkspace notes the workspace that is in force for m, and returns its replacements.
func (l Layout) joinWorkspace(m *Module) (replaces []replacement, err error) {
	file := l.workFile(m.Dir)
	if file == "" {
		return nil, nil
	}
	work, err := modfile.ParseWork(file, l.Read(file), nil)
	if err != nil {
		m.Work = file
		return nil, nil //nolint:nilerr // Go says what is wrong with it.
	}
	isUsed := slices.ContainsFunc(work.Use, func(use *modfile.Use) bool {
		return path.Join(filetree.Dir(file), use.Path) == m.Dir
	})
	if !isUsed && !l.hasPackages(m.Dir) {
		m.Apart = true
		return nil, nil
	}
	m.Work = file
	m.GoLines = goLines(work.Go, work.Toolchain)
	m.Godebug = godebug(work.Godebug)
	for _, use := range work.Use {
		if err := m.reach(file, use.Path, "go work edit -dropuse="+shell.Quote(use.Path)); err != nil {
			return nil, err
		}
	}
	for _, r := range work.Replace {
		replaces = append(replaces, replacement{file, r})
	}
	return replaces, nil
}

// workFile returns the go.work that go finds from dir, or "".
func (l Layout) workFile(dir string) string {
	switch l.GOWORK {
	case "off":
		return ""
	case "", "auto":
	default:
		return l.GOWORK
	}
	for above := dir; ; above = filetree.Dir(above) {
		if file := path.Join(above, "go.work"); l.Read(file) != nil {
			return file
		}
		if above == "." {
			return ""
		}
	}
}

// hasPackages is false of a module that only pins tools, in its go.mod or in a tools.go.
func (l Layout) hasPackages(dir string) (found bool) {
	owners := Owners{Listing: l.Listing}
	l.Listing.Walk(dir, func(entry filetree.Entry) {
		isCode := IsGoFile(entry) && path.Base(entry.Path) != "tools.go"
		found = found || isCode && owners.Of(filetree.Dir(entry.Path)) == dir
	})
	return found
}

// reach notes a directory that a go.mod or go.work names.
func (m *Module) reach(file, target, remedy string) error {
	dir := path.Join(filetree.Dir(file), filepath.ToSlash(target))
	switch {
	case filepath.IsAbs(target):
		m.Outside = append(m.Outside, filepath.Clean(target))
	case path.Base(dir) == "..":
		return fmt.Errorf("%s points to %s, which holds the repository itself, so no copy of it could be built: "+
			"move that module in or beside it, or run `%s` in %s", file, target, remedy, filetree.Dir(file))
	case !filepath.IsLocal(dir):
		m.Outside = append(m.Outside, dir)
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
