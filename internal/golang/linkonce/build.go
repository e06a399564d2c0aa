package linkonce

import (
	_ "embed"
	"fmt"
	"go/version"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/treemark/treemark/internal/golang/gosrc"
	"github.com/treemark/treemark/internal/golang/reach"
)

// firstPackage sorts before any import path in use, so it starts first.
const firstPackage = "00treemark"

var (
	//go:embed std/first.go.txt
	firstSource string
	//go:embed std/hits.go.txt
	hitsSource string
	//go:embed std/link.go.txt
	linkSource string
	//go:embed std/suites.go.txt
	suitesSource string
)

// Supported reports whether this platform and toolchain can share a binary. The
// binary itself has the last word: see [Build.Examine].
func Supported(release string) bool {
	isKnown := runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64"
	return runtime.GOOS == "linux" && isKnown && version.Compare(release, "go1.21") >= 0
}

// Options says where and how to build.
type Options struct {
	// Root is where the snapshot is, and GOROOT where the toolchain is.
	Root, GOROOT string
	// Dir is the real path of an empty directory, for the links to the binaries.
	Dir  string
	Race bool
	// Added is the packages that the caller's own overlay adds to the standard library.
	Added gosrc.Graph
	// WasMerged says whether a package, as it is now, was among an earlier build's [Build.Merged].
	WasMerged func(importPath string) bool
}

// A Recipe is what to add to `go test -c`.
type Recipe struct {
	// Files is the overlay, by absolute path.
	Files       map[string]string
	BuildFlags  []string
	LinkerFlags string
}

// A Build is the recipe for the tests of some packages, and then starts their binaries.
type Build struct {
	Recipe
	// Merged lists the packages that are compiled with their own test files.
	Merged []string

	// sharedTarget is the generated package whose test binary is the shared one, or "".
	sharedTarget string
	layout       *Layout
	options      Options
	// links counts the links that have been made.
	links atomic.Uint64
}

// NewBuild prepares the tests of packages that are [Shared] or [Apart].
func (l *Layout) NewBuild(importPaths []string, options Options) (*Build, error) {
	w := &writer{Layout: l, root: options.Root, race: options.Race, files: map[string]string{}}
	b := &Build{Recipe: Recipe{Files: w.files, BuildFlags: l.buildFlags()}, layout: l, options: options}
	// In a source file, this would have part of the standard library compiled again for every build.
	b.LinkerFlags = fmt.Sprintf("-X %s/link.homeInHex=%x", firstPackage, options.Dir+"/")
	var shared []*reach.Package
	roots := gosrc.TestMainImports()
	for _, importPath := range slices.Sorted(slices.Values(importPaths)) {
		pkg := l.packages[importPath]
		roots = append(append(roots, importPath), pkg.TestImports()...)
		if l.whyApart[importPath] == "" {
			shared = append(shared, pkg)
		}
	}
	if err := b.addImported(w, roots, shared); err != nil {
		return nil, err
	}
	if len(shared) > 0 {
		var err error
		if b.sharedTarget, err = w.addShims(shared); err != nil {
			return nil, err
		}
	}
	b.addStandardFiles()
	return b, nil
}

// addImported overlays the module's packages that some roots import. One whose tests are not
// to run compiles much sooner without its test files, unless Go's cache already has it with them.
func (b *Build) addImported(w *writer, roots []string, toRun []*reach.Package) error {
	l := b.layout
	isMerged := map[string]bool{}
	for _, pkg := range toRun {
		isMerged[pkg.Path] = true
	}
	graph := maps.Clone(l.graph)
	for importPath, pkg := range l.packages {
		isShared := pkg.HasTests && l.whyApart[importPath] == ""
		if isMerged[importPath] || isShared && b.options.WasMerged(importPath) {
			isMerged[importPath] = true
			graph[importPath] = l.merged[importPath]
		}
	}
	for _, importPath := range graph.Closure(roots...) {
		pkg := l.packages[importPath]
		if pkg == nil {
			continue
		}
		if err := w.addMarks(pkg); err != nil {
			return err
		}
		if !isMerged[importPath] {
			continue
		}
		if err := w.addTests(pkg, pkg.Dir, pkg.Own); err != nil {
			return err
		}
		b.Merged = append(b.Merged, importPath)
	}
	return nil
}

// buildFlags leaves out the debugging information that the linker would drop. That is
// no saving if it has a package compiled again that vet has compiled from the same files.
func (l *Layout) buildFlags() []string {
	for _, p := range l.graph {
		isVendored := strings.Contains("/"+p.Dir, "/vendor/")
		if p.Dir != "" && !isVendored && (!p.Root || p.Cgo || p.Assembly) {
			return nil
		}
	}
	return []string{"-gcflags=./...=-dwarf=false"}
}

// TargetOf returns the package to give `go test -c` for the binary that holds a package's tests.
func (b *Build) TargetOf(importPath string) string {
	if b.layout.whyApart[importPath] != "" {
		return importPath
	}
	return b.sharedTarget
}

// externalPath is the import path that a package's external tests have in this build.
func (b *Build) externalPath(importPath string) string {
	if b.layout.whyApart[importPath] != "" {
		return importPath + "_test"
	}
	return importPath + b.layout.externalSuffix(b.layout.packages[importPath])
}

func (b *Build) addStandardFiles() {
	for name, content := range map[string]string{
		firstPackage + "/first.go":     firstSource,
		firstPackage + "/hits/hits.go": strings.Replace(hitsSource, "SLOTS", strconv.Itoa(reach.Slots), 1),
		firstPackage + "/link/link.go": linkSource,
		"testing/treemark/suites.go":   suitesSource,
		"testing/internal/testdeps/treemark_link.go": fmt.Sprintf(
			"package testdeps\n\nimport _ %q\nimport _ %q\n", firstPackage, firstPackage+"/link"),
	} {
		b.Files[filepath.Join(b.options.GOROOT, "src", name)] = content
	}
}
