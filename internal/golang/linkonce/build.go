package linkonce

import (
	_ "embed"
	"fmt"
	"go/version"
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
func Supported(goVersion string) bool {
	release, _, _ := strings.Cut(goVersion, " ")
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
}

// A Build is the overlay for the tests of some packages, and then starts their binaries.
type Build struct {
	// Files is the overlay, by absolute path.
	Files map[string]string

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
	b := &Build{Files: w.files, layout: l, options: options}
	var shared []*reach.Package
	roots := gosrc.TestMainImports()
	for _, importPath := range slices.Sorted(slices.Values(importPaths)) {
		pkg := l.packages[importPath]
		roots = append(append(roots, importPath), pkg.TestImports()...)
		if l.whyApart[importPath] == "" {
			shared = append(shared, pkg)
		}
	}
	for _, importPath := range l.merged.Closure(roots...) {
		if pkg := l.packages[importPath]; pkg != nil {
			if err := w.addPackage(pkg); err != nil {
				return nil, err
			}
		}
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
		firstPackage + "/link/home.go": fmt.Sprintf("package link\n\nconst home = %q\n", b.options.Dir+"/"),
		"testing/treemark/suites.go":   suitesSource,
		"testing/internal/testdeps/treemark_link.go": fmt.Sprintf(
			"package testdeps\n\nimport _ %q\nimport _ %q\n", firstPackage, firstPackage+"/link"),
	} {
		b.Files[filepath.Join(b.options.GOROOT, "src", name)] = content
	}
}
