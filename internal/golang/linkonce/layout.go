// Package linkonce builds the tests of many packages into one binary, since
// linking is most of what a quick test costs. Each package still runs in a
// process of its own, which starts only what its own test binary would hold.
//
// It is all done with an overlay, so the go command does the building:
//
//   - A package's own test files become ordinary files of that package, and its
//     external tests become a package beside it.
//   - Each function of the module marks a slot when it is entered.
//   - A few files are added to the standard library. They are in std/.
//
// A package that has not changed keeps the overlay that it last had, if it can,
// so Go's build cache serves from run to run.
package linkonce

import (
	"fmt"
	"go/doc"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/golang/gosrc"
	"github.com/treemark/treemark/internal/golang/reach"
)

// A Way is how one package's tests are built.
type Way int

// The ways, from the cheapest.
const (
	// Shared is in the one binary.
	Shared Way = iota
	// Apart is in a binary of their own, from the same compiled packages.
	Apart
	// Bare is in a binary of their own, from untouched sources, so which functions ran is not known.
	Bare
)

// A Layout says how each package of a module is built.
type Layout struct {
	graph    gosrc.Graph
	listing  *filetree.Listing
	packages map[string]*reach.Package
	// moduleDir starts at the root of the tree.
	moduleDir string
	// merged is the graph in which each shared package also imports what its own tests do.
	merged gosrc.Graph
	// whyApart has the packages with tests that are not shared.
	whyApart map[string]string
	// whyNone says why the module's sources must not be touched, if they must not.
	whyNone string
}

// NewLayout decides for every package, so that the answer does not depend on which are to run.
func NewLayout(graph gosrc.Graph, listing *filetree.Listing, moduleDir string, packages map[string]*reach.Package) *Layout {
	l := &Layout{
		graph: graph, listing: listing, packages: packages, moduleDir: moduleDir,
		merged: maps.Clone(graph), whyApart: map[string]string{},
	}
	imported := graph.Imported()
	for importPath := range graph {
		if importPath < firstPackage {
			l.whyNone = "the import path " + importPath + " sorts too early"
		}
	}
	for _, importPath := range slices.Sorted(maps.Keys(packages)) {
		pkg := packages[importPath]
		if !pkg.HasTests {
			continue
		}
		if why := l.whyNotShared(pkg, imported[importPath]); why != "" {
			l.whyApart[importPath] = why
			continue
		}
		withTests := *pkg.Package
		withTests.Imports = slices.Concat(pkg.Imports, pkg.Tests.Imports)
		l.merged[importPath] = &withTests
	}
	return l
}

// WayOf returns how a package with tests is built, and if that is not [Shared], why.
func (l *Layout) WayOf(importPath string) (Way, string) {
	pkg := l.packages[importPath]
	traits := reach.TraitsOf(pkg.Own, pkg.External)
	for _, path := range l.graph.Closure(append(pkg.TestImports(), importPath)...) {
		if other := l.packages[path]; other != nil {
			traits |= reach.TraitsOf(other.Sources)
		}
	}
	why := l.whyApart[importPath]
	switch {
	case l.whyNone != "":
		return Bare, l.whyNone
	case traits&gosrc.CountsAllocations != 0:
		return Bare, "it may count allocations"
	case why == "":
		return Shared, ""
	case l.closesCycle(pkg):
		return Bare, whyCycle
	}
	return Apart, why
}

const whyCycle = "its tests and another package's import each other's packages"

func (l *Layout) whyNotShared(pkg *reach.Package, isImported bool) string {
	traits := reach.TraitsOf(pkg.Own, pkg.External)
	switch {
	case !pkg.Followed:
		return "it is not plain Go"
	case pkg.Embedded || l.wouldEmbedTests(pkg):
		return "a go:embed pattern covers its Go files"
	case pkg.Name == "main":
		return "it is a main package"
	case traits&(gosrc.ConcernsBinary|gosrc.LinksByName|gosrc.Renumbers) != 0:
		return "its tests have a directive or a call that concerns the whole binary"
	case len(pkg.ExternalTests.Embeds) > 0:
		return "its external tests embed files"
	case reach.TraitsOf(pkg.External)&gosrc.SeesPackagePaths != 0 && !l.keepsExternalPath(pkg):
		return "its external tests may ask for their own import path"
	case isImported && changesPackage(pkg.Own):
		return "its test files change the package for those that import it"
	case l.closesCycle(pkg):
		return whyCycle
	}
	return ""
}

// changesPackage reports whether a package would behave differently with its test files in it.
// Their init functions do not count, since each is guarded.
func changesPackage(tests []*reach.File) bool {
	ownTypes := map[string]bool{}
	var receivers []string
	for _, file := range tests {
		for _, d := range file.Decls {
			if d.Runs && d.Kind == gosrc.Var || d.Kind != gosrc.Method && slices.ContainsFunc(d.Names, doc.IsPredeclared) {
				return true
			}
			if d.Kind == gosrc.Type && !d.Alias {
				ownTypes[d.Names[0]] = true
			}
			if d.Kind == gosrc.Method {
				receivers = append(receivers, d.Receiver)
			}
		}
	}
	return slices.ContainsFunc(receivers, func(receiver string) bool { return !ownTypes[receiver] })
}

// closesCycle reports whether a package's own tests import it, by way of the shared packages' tests.
func (l *Layout) closesCycle(pkg *reach.Package) bool {
	seen := map[string]bool{}
	var reaches func(path string) bool
	reaches = func(path string) bool {
		if seen[path] || l.merged[path] == nil || l.merged[path].Standard {
			return false
		}
		seen[path] = true
		return path == pkg.Path || slices.ContainsFunc(l.merged[path].Imports, reaches)
	}
	return slices.ContainsFunc(pkg.Tests.Imports, reaches)
}

// keepsExternalPath reports whether a package's external tests can stand in the
// directory DIR_test, where they have the import path that go test gives them.
func (l *Layout) keepsExternalPath(pkg *reach.Package) bool {
	_, isTaken := l.listing.Find(pkg.Dir + "_test")
	isPrivate := func(path string) bool {
		return strings.HasPrefix(path, pkg.Path+"/") && strings.Contains(path+"/", "/internal/")
	}
	return pkg.Dir != l.moduleDir && !isTaken && !slices.ContainsFunc(pkg.ExternalTests.Imports, isPrivate)
}

// externalSuffix is added to a shared package's directory, and to its import path, for its external tests.
func (l *Layout) externalSuffix(pkg *reach.Package) string {
	if l.keepsExternalPath(pkg) {
		return "_test"
	}
	return "/treemark_external"
}

// wouldEmbedTests reports whether a go:embed pattern would take in the files that sharing a package adds.
func (l *Layout) wouldEmbedTests(pkg *reach.Package) bool {
	added := lastGoFile(pkg, 0)
	suffix := l.externalSuffix(pkg)
	return reach.AnyEmbedded(l.graph, pkg.Path, pkg.Dir, added) ||
		reach.AnyEmbedded(l.graph, pkg.Path+suffix, path.Clean(pkg.Dir+suffix), added)
}

// lastGoFile names a file that sorts after those of a package, as test files are compiled after them.
func lastGoFile(pkg *reach.Package, n int) string { return fmt.Sprintf("%s%04d.go", pkg.LastStem(), n) }
