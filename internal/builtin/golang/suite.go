// Package golang is the built-in checks of Go code: fmt, vet, tidy and test.
package golang

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/golang/gosrc"
	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// A Suite is the Go checks of one run. It works out each thing that several of
// them need only once.
type Suite struct {
	config *config.Config

	goTree  sys.OncePerKey[string, *goTree]
	modules sys.OncePerKey[string, *goModule]
	goEnvs  sys.OncePerKey[string, map[string]string]
}

// New returns the suite for a configuration.
func New(cfg *config.Config) *Suite { return &Suite{config: cfg} }

// check fills in what the four checks have in common.
func (s *Suite) check(check checks.Check) checks.Check {
	check.Programs = []string{"go"}
	check.Applies = func(listing *filetree.Listing) (bool, error) {
		dirs, err := s.moduleDirs(listing)
		return len(dirs) > 0, err
	}
	return check
}

// moduleDirs lists the directories of the modules that the checks cover.
func (s *Suite) moduleDirs(listing *filetree.Listing) ([]string, error) {
	if s.config.Modules == nil {
		return gosrc.ModuleDirs(listing), nil
	}
	dirs := slices.Compact(slices.Sorted(slices.Values(s.config.Modules)))
	for _, dir := range dirs {
		if _, ok := listing.Find(path.Join(dir, "go.mod")); !ok {
			problem := fmt.Sprintf("the tree has no go.mod in %q: correct the path, or `git add` the module", dir)
			return nil, s.config.ErrorAt([]string{"modules"}, problem)
		}
	}
	return dirs, nil
}

// MayRunGo is true of every command in a tree with Go code, since make, linters
// and scripts all run the go command.
func MayRunGo(tree checks.Tree, programs []string) bool {
	if _, missing := tree.LookPath("go"); missing != nil {
		return false
	}
	isGoMod := func(entry filetree.Entry) bool { return strings.HasSuffix(entry.Path, "go.mod") }
	return slices.Contains(programs, "go") || slices.Contains(programs, "gofmt") ||
		slices.ContainsFunc(tree.Listing().Files, isGoMod)
}

// ToolchainsFor names the toolchains of the modules that a command in dir is likely to build.
func (s *Suite) ToolchainsFor(ctx context.Context, tree checks.Tree, dir string) ([]marker.Ref, error) {
	t, err := s.load(ctx, tree)
	if err != nil {
		return nil, err
	}
	var refs []marker.Ref
	for _, m := range t.modules {
		if dir == "." || m.Dir == "." || strings.HasPrefix(dir+"/", m.Dir+"/") || strings.HasPrefix(m.Dir, dir+"/") {
			refs = append(refs, toolchain(m)...)
		}
	}
	if refs == nil {
		return toolchain(&gosrc.Module{}), nil
	}
	return refs, nil
}

// toolchain names the facts that say how go builds a module.
func toolchain(m *gosrc.Module) []marker.Ref {
	refs := []marker.Ref{{Kind: marker.Go, Name: m.GoLines}, {Kind: marker.Env, Name: "GOWORK"}}
	for _, dir := range m.Outside {
		refs = append(refs, marker.Ref{Kind: marker.Outside, Name: dir})
	}
	for _, file := range m.FlagFiles {
		if filepath.IsLocal(file) {
			refs = append(refs, marker.Ref{Kind: marker.File, Name: file})
		} else if filepath.IsAbs(file) {
			refs = append(refs, marker.Ref{Kind: marker.Path, Name: file})
			refs = append(refs, marker.Ref{Kind: marker.Path, Name: sys.RealPath(file)})
		}
	}
	return refs
}
