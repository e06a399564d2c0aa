package gosrc

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// SymbolPrefix is how the linker spells an import path.
func SymbolPrefix(importPath string) string {
	lastSlash := strings.LastIndexByte(importPath, '/')
	var name strings.Builder
	for i, c := range []byte(importPath) {
		if c <= ' ' || c == '%' || c == '"' || c >= 0x7f || c == '.' && i > lastSlash {
			fmt.Fprintf(&name, "%%%02x", c)
		} else {
			name.WriteByte(c)
		}
	}
	return name.String()
}

// TestMainImports lists what the main package that `go test` writes imports.
func TestMainImports() []string {
	return []string{"os", "reflect", "testing", "testing/internal/testdeps"}
}

// TestInitOrder returns the packages in the plain test binary of a root, in the
// order that Go starts them: of those whose imports have all started, always the
// first by name. The root's external tests are PATH_test. More is what else the
// binary imports. The order leaves out a package if neither it nor any import hasWork.
func (g Graph) TestInitOrder(root string, more Graph, hasWork func(path string) bool) []string {
	tested := g[root]
	importsOf := func(path string) []string {
		switch {
		case path == root:
			return slices.Concat(tested.Imports, tested.Tests.Imports)
		case path == root+"_test" && len(tested.ExternalTests.Names) > 0:
			return append(slices.Clip(tested.ExternalTests.Imports), root)
		case more[path] != nil:
			return more[path].Imports
		case g[path] != nil:
			return g[path].Imports
		}
		return nil
	}
	type task struct {
		path, name string
		waitsFor   int
		importers  []*task
	}
	var ready []*task
	tasks := map[string]*task{}
	var visit func(path string) *task
	visit = func(path string) *task {
		if t, visited := tasks[path]; visited {
			return t
		}
		tasks[path] = nil
		t := &task{path: path}
		for _, imported := range importsOf(path) {
			if needed := visit(imported); needed != nil {
				t.waitsFor++
				needed.importers = append(needed.importers, t)
			}
		}
		if t.waitsFor == 0 && !hasWork(path) {
			return nil
		}
		t.name = SymbolPrefix(path) + "..inittask"
		if t.waitsFor == 0 {
			ready = append(ready, t)
		}
		tasks[path] = t
		return t
	}
	roots := slices.AppendSeq(append(TestMainImports(), root), maps.Keys(more))
	if len(tested.ExternalTests.Names) > 0 {
		roots = append(roots, root+"_test")
	}
	for _, path := range roots {
		visit(path)
	}
	var order []string
	for len(ready) > 0 {
		next := slices.MinFunc(ready, func(a, b *task) int { return strings.Compare(a.name, b.name) })
		ready = slices.DeleteFunc(ready, func(t *task) bool { return t == next })
		order = append(order, next.path)
		for _, importer := range next.importers {
			importer.waitsFor--
			if importer.waitsFor == 0 {
				ready = append(ready, importer)
			}
		}
	}
	return order
}
