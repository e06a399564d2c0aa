// Package reach says which declarations of a module can matter to a package's
// tests, or to vet's verdict on it. An edit to any other then costs nothing.
//
// It goes by syntax alone, so a name counts for whatever it could mean. It
// follows only the module's own packages of pure Go. Any other counts whole.
package reach

import (
	"context"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/golang/gosrc"
)

// A Program is one module's packages under one set of build flags. It is safe for concurrent use.
type Program struct {
	graph   gosrc.Graph
	tree    checks.Tree
	digests func(path string) Digests

	mu       sync.Mutex
	packages map[string]*Package
	loads    int
}

// Digests is what the caller knows of a package without parsing it.
type Digests struct {
	// Whole covers all its files, or its version, and not its imports.
	Whole string
	// BesideCode is the same without its Go files.
	BesideCode string
}

// New returns the program of a graph. It reads no file until it is asked something.
func New(graph gosrc.Graph, tree checks.Tree, digests func(path string) Digests) *Program {
	return &Program{graph: graph, tree: tree, digests: digests, packages: map[string]*Package{}}
}

// A Package is a root of the graph, parsed.
type Package struct {
	*gosrc.Package
	Path string
	// Sources, Own and External are its ordinary files, its own tests and its external tests.
	Sources, Own, External []*File
	// Followed means that it is pure Go and parses, so that its declarations count one by one.
	Followed bool
	// Embedded means that its sources are also data, and so cannot be made to mark
	// what runs. All its functions count as executed.
	Embedded bool

	byName        map[string][]*decl
	methods       map[string][]*decl // by the name of the receiver's type
	methodsByName map[string][]*decl
	decls         []*decl
}

// A File is one parsed file.
type File struct {
	*gosrc.Outline
	// Path starts at the root of the tree.
	Path string

	pkg *Package
	// imports has the path that each name stands for, and dotImports those imported without one.
	imports    map[string]string
	dotImports []string
}

// TraitsOf is the traits of all the files together.
func TraitsOf(files ...[]*File) (traits gosrc.Traits) {
	for _, file := range slices.Concat(files...) {
		traits |= file.Traits
	}
	return traits
}

// Tested returns, by import path, the roots that some test is built from, parsed.
func (p *Program) Tested(ctx context.Context) (map[string]*Package, error) {
	var roots []string
	for path, pkg := range p.graph {
		if pkg.HasTests {
			roots = append(append(roots, path), pkg.TestImports()...)
		}
	}
	paths := p.graph.Closure(roots...)
	p.mu.Lock()
	defer p.mu.Unlock()
	err := p.load(ctx, paths)
	tested := map[string]*Package{}
	for _, path := range paths {
		if pkg := p.packages[path]; pkg != nil {
			tested[path] = pkg
		}
	}
	return tested, err
}

// closure lists all that a root and its tests import, and parses the roots among them.
func (p *Program) closure(ctx context.Context, root string) ([]string, error) {
	paths := p.graph.Closure(append(p.graph[root].TestImports(), root)...)
	return paths, p.load(ctx, paths)
}

// maxPartialLoads is how often git is asked for only what is needed. After
// that the edit is plainly a wide one, and all the rest is read at once.
const maxPartialLoads = 3

func (p *Program) load(ctx context.Context, paths []string) error {
	isMissing := func(path string) bool { return p.graph[path].Root && p.packages[path] == nil }
	if !slices.ContainsFunc(paths, isMissing) {
		return nil
	}
	p.loads++
	if p.loads > maxPartialLoads {
		paths = slices.Collect(maps.Keys(p.graph))
	}
	var loaded []*Package
	var files [][]filetree.Entry
	for _, importPath := range paths {
		if !isMissing(importPath) {
			continue
		}
		pkg := &Package{Package: p.graph[importPath], Path: importPath}
		loaded = append(loaded, pkg)
		var entries []filetree.Entry
		for _, name := range slices.Concat(pkg.Files, pkg.Tests.Names, pkg.ExternalTests.Names) {
			// A file that is carried, or is a link, has no outline.
			if entry, ok := p.tree.Listing().Find(path.Join(pkg.Dir, name)); ok && entry.Mode.Regular() {
				entries = append(entries, entry)
			}
		}
		files = append(files, entries)
	}
	outlines, err := gosrc.Outlines(ctx, p.tree, files)
	if err != nil {
		return err
	}
	for _, pkg := range loaded {
		p.fill(pkg, outlines)
		p.packages[pkg.Path] = pkg
	}
	return nil
}

func (p *Program) fill(pkg *Package, outlines map[string]*gosrc.Outline) {
	pkg.Followed = !pkg.Cgo && !pkg.Assembly && pkg.Error == ""
	pkg.Embedded = AnyEmbedded(p.graph, pkg.Path, pkg.Dir, pkg.Files...)
	filesOf := func(names []string) (files []*File) {
		for _, name := range names {
			name = path.Join(pkg.Dir, name)
			if outlines[name] == nil {
				pkg.Followed = false
				continue
			}
			files = append(files, p.newFile(pkg, name, outlines[name]))
		}
		return files
	}
	pkg.Sources = filesOf(pkg.Files)
	pkg.Own = filesOf(pkg.Tests.Names)
	pkg.External = filesOf(pkg.ExternalTests.Names)
	pkg.index()
}

func (p *Program) newFile(pkg *Package, name string, outline *gosrc.Outline) *File {
	file := &File{Outline: outline, Path: name, pkg: pkg, imports: map[string]string{}}
	for _, imported := range outline.Imports {
		switch {
		case imported.Name == ".":
			file.dotImports = append(file.dotImports, imported.Path)
		case imported.Name != "":
			file.imports[imported.Name] = imported.Path
		case p.graph[imported.Path] != nil:
			file.imports[p.graph[imported.Path].Name] = imported.Path
		}
	}
	return file
}

// followed returns a package whose declarations count one by one, or nil.
func (p *Program) followed(path string) *Package {
	if pkg := p.packages[path]; pkg != nil && pkg.Followed {
		return pkg
	}
	return nil
}

// canFollow reports whether every use of a followed package in a closure is by a name in a parsed file.
func (p *Program) canFollow(root string, closure []string) bool {
	tested := p.followed(root)
	if tested == nil || TraitsOf(tested.Own, tested.External)&gosrc.LinksByName != 0 {
		return false
	}
	isFollowed := func(path string) bool { return p.followed(path) != nil }
	for _, path := range closure {
		if pkg := p.packages[path]; pkg != nil && TraitsOf(pkg.Sources)&gosrc.LinksByName != 0 {
			return false
		}
		if !isFollowed(path) && !p.graph[path].Standard && slices.ContainsFunc(p.graph[path].Imports, isFollowed) {
			return false
		}
	}
	return true
}
