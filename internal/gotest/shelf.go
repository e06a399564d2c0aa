package gotest

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/treemark/treemark/internal/sys"
)

// A Shelf is a directory that keeps test binaries between runs. Go links a test
// anew each time, which is most of what a quick one costs, unless it finds an
// up-to-date binary where -o points. That pays for the tests that run after
// every edit although their code is the same.
type Shelf string

// ShelfSize bounds the binaries on one shelf. Each may take tens of megabytes.
const ShelfSize = 32

// BinaryName is the file that go writes for a package's tests. The packages of
// one command must each have their own.
func BinaryName(importPath string) string {
	if prefix, version, ok := module.SplitPathVersion(importPath); ok && strings.HasPrefix(version, "/") {
		importPath = prefix
	}
	return path.Base(importPath) + ".test"
}

const sealSuffix = ".sealed"

// Open removes each binary that is not as [Shelf.Close] left it, since go reads
// only its build id. It returns the flags that make go test use the shelf.
func (s Shelf) Open() (flags []string) {
	s.sweep(func(binary string) bool {
		seal, _ := os.ReadFile(binary + sealSuffix)
		return string(seal) == changeTime(binary)
	})
	// Without -o, go leaves out the debugging information by itself.
	return []string{"-o", string(s) + string(filepath.Separator), "-ldflags=-s -w"}
}

// Close keeps the binaries of these packages, and removes the others.
func (s Shelf) Close(importPaths []string) {
	s.sweep(func(binary string) bool {
		wanted := slices.ContainsFunc(importPaths, func(p string) bool { return BinaryName(p) == filepath.Base(binary) })
		return wanted && os.WriteFile(binary+sealSuffix, []byte(changeTime(binary)), 0o600) == nil
	})
}

func (s Shelf) sweep(keep func(binary string) bool) {
	entries, _ := os.ReadDir(string(s))
	for _, entry := range entries {
		if binary := filepath.Join(string(s), entry.Name()); !strings.HasSuffix(binary, sealSuffix) && !keep(binary) {
			_, _ = os.RemoveAll(binary), os.Remove(binary+sealSuffix)
		}
	}
}

func changeTime(file string) string {
	changed, _ := sys.ChangeTime(file)
	return changed.UTC().String()
}
