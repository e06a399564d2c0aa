package golang

import (
	"context"
	"go/version"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/golang/gosrc"
	"github.com/treemark/treemark/internal/golang/gotest"
	"github.com/treemark/treemark/internal/sys"
)

// A vetCommand is `go vet`, kept from trusting a wrong entry of Go's cache.
//
// Since Go 1.26, vet caches its silent pass over an imported package under the key of
// that package's own report. A package with a test file of its own is vetted as a variant
// that nothing imports, so each one without is given an empty one.
type vetCommand struct {
	builder *builder
	flags   []string
	// addsTests means that this toolchain needs that, and that the user has left the one overlay free.
	addsTests bool
}

func (b *builder) vetCommand(flags []string) vetCommand {
	release := b.module.release
	hidesFindings := !version.IsValid(release) || version.Compare(release, "go1.26") >= 0
	return vetCommand{b, flags, hidesFindings && !hasFlag(slices.Concat(b.goFlags, flags), "overlay")}
}

// lacksTests returns a package that must be given a test file, or nil.
func (v vetCommand) lacksTests(importPath string) *gosrc.Package {
	if p := v.builder.module.graph[importPath]; v.addsTests && p != nil && !p.HasOwnTests && p.Error == "" {
		return p
	}
	return nil
}

// isImportedBack reports whether a package's external tests import it through
// other packages. With a test file in it, all of those would be compiled again.
func (v vetCommand) isImportedBack(importPath string) bool {
	graph := v.builder.module.graph
	return slices.Contains(graph.Closure(graph[importPath].ExternalTests.Imports...), importPath)
}

// run vets packages and their tests. A pass counts only with that of [vetCommand.runAgain].
func (v vetCommand) run(ctx context.Context, importPaths []string) (checks.Exit, error) {
	files := map[string]string{}
	for _, importPath := range importPaths {
		if p := v.lacksTests(importPath); p != nil && !v.isImportedBack(importPath) {
			files[v.builder.exec.Path(path.Join(p.Dir, p.LastStem()+"_test.go"))] = "package " + p.Name + "\n"
		}
	}
	return v.runWith(ctx, files, importPaths)
}

// runAgain vets the packages that run gave no test file, with empty ones in place of their external tests.
func (v vetCommand) runAgain(ctx context.Context, importPaths []string) (checks.Exit, error) {
	var again []string
	files := map[string]string{}
	for _, importPath := range importPaths {
		p := v.lacksTests(importPath)
		if p == nil || !v.isImportedBack(importPath) {
			continue
		}
		again = append(again, importPath)
		for _, name := range p.ExternalTests.Names {
			files[v.builder.exec.Path(path.Join(p.Dir, name))] = "package " + p.Name + "\n"
		}
	}
	return v.runWith(ctx, files, again)
}

func (v vetCommand) runWith(ctx context.Context, files map[string]string, importPaths []string) (checks.Exit, error) {
	var overlay []string
	if len(files) > 0 {
		dir, err := sys.TempDir()
		if err != nil {
			return checks.Exit{}, err
		}
		defer os.RemoveAll(dir)
		flag, err := gotest.Overlay(dir, files)
		if err != nil {
			return checks.Exit{}, err
		}
		overlay = []string{flag}
	}
	for _, batch := range sys.Batches(importPaths, v.builder.env) {
		exit, err := v.builder.run(ctx, []string{"go", "vet"}, v.flags, overlay, batch)
		if err == nil && exit.Code != 0 && v.mayBeReplayed(exit.Output) {
			exit, err = v.builder.run(ctx, []string{"go", "vet", otherCacheKeys}, v.flags, overlay, batch)
		}
		if err != nil || exit.Code != 0 {
			return exit, err
		}
	}
	return checks.Exit{}, nil
}

// otherCacheKeys gives a flag of vet's its default value, which changes only the keys in Go's cache.
const otherCacheKeys = "-composites.whitelist=true"

// mayBeReplayed reports whether vet names a file outside the module. Once somebody
// has vetted a dependency, Go's cache replays that report to every importer.
func (v vetCommand) mayBeReplayed(output string) bool {
	if !knowsVet(v.builder.module.release) || hasFlag(slices.Concat(v.builder.goFlags, v.flags), "vettool") {
		return false // It may not know the flag.
	}
	for line := range strings.Lines(output) {
		if file, _, isFinding := strings.Cut(line, ".go:"); isFinding && !filepath.IsLocal(file) {
			return true
		}
	}
	return false
}
