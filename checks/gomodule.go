package checks

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/treemark/treemark/internal/gopkg"
)

// A goModule is a module's packages under one set of build flags, each with a
// key that covers its sources and, through theirs, all that it imports.
type goModule struct {
	*gopkg.Module
	graph gopkg.Graph
	// roots is what ./... matches. It is just "./..." if go could not list them.
	roots []string

	source *Source
	tree   *goTree
	nodes  map[string]*goNode
	tests  map[string]*goNode
}

const allPackages = "./..."

// loadModule asks go for a module's graph, unless it was asked before about a
// tree of the same shape.
func (s *Source) loadModule(ctx context.Context, c Check, tree *goTree, m *gopkg.Module) (*goModule, error) {
	flags := buildFlags(c)
	lister := Check{Name: "go list"}
	lister.Flags, lister.SetEnv, lister.Dir = flags, c.SetEnv, m.Dir
	shape := tree.shapes[m]
	if hasFlag(flags, "modfile") || hasFlag(flags, "overlay") {
		shape = s.wholeTree()
	}
	basis, err := s.goBasis(ctx, lister, m, shape)
	if err != nil {
		return nil, err
	}
	key := basis.Key()
	return s.graphs.get(key, func() (_ *goModule, err error) {
		module := &goModule{Module: m, source: s, tree: tree}
		if text, ok := s.Store.Memo(key); !ok || json.Unmarshal(text, &module.graph) != nil {
			if module.graph, err = s.listPackages(ctx, lister, m, key); err != nil {
				return nil, err
			}
		}
		module.roots = slices.DeleteFunc(slices.Sorted(maps.Keys(module.graph)), func(path string) bool { return !module.graph[path].Root })
		if module.graph == nil || slices.ContainsFunc(module.roots, func(path string) bool { return module.graph[path].Dir == "" }) {
			module.graph, module.roots = nil, []string{allPackages}
		}
		module.computeKeys()
		return module, nil
	})
}

// listPackages returns no graph if the module is too broken to list. The
// check then runs on all of it, and go says what is wrong.
func (s *Source) listPackages(ctx context.Context, lister Check, m *gopkg.Module, key string) (gopkg.Graph, error) {
	r, err := NewRunner(ctx, s, lister)
	if err != nil {
		return nil, err
	}
	var listed bytes.Buffer
	args := append([]string{"go"}, gopkg.ListArgs(lister.Flags)...)
	output, code, err := r.exec(ctx, command{dir: m.Dir, env: r.moduleEnv(m), args: args, stdout: &listed})
	if err != nil {
		return nil, err
	}
	if code != 0 {
		return nil, goTrouble(output)
	}
	graph, err := gopkg.ParseGraph(&listed, r.snapshot.Dir)
	if err != nil {
		return nil, fmt.Errorf("reading the output of go list: %w", err)
	}
	var faults string
	for _, p := range graph {
		if p.Error != "" {
			faults += p.Error + "\n"
		}
	}
	// A snapshot that was damaged meanwhile could list fewer packages.
	if touched, _ := r.snapshot.Touched(ctx); touched && faults == "" {
		return nil, nil
	}
	if text, err := json.Marshal(graph); err == nil && faults == "" {
		s.Store.SetMemo(key, text)
	}
	return graph, goTrouble(faults)
}

// buildEnv is the environment for compiling the module's packages.
func (m *goModule) buildEnv(ctx context.Context, r *Runner) (env []string, settings map[string]string, err error) {
	env = r.moduleEnv(m.Module)
	if settings, err = r.goEnv(ctx, m.Dir, env); err != nil {
		return nil, nil, err
	}
	// Go's build cache does not notice a change to a C header in another directory.
	for _, p := range m.graph {
		if p.Cgo && p.Dir != "" {
			// To answer this, go starts the C compiler, so it is asked only here.
			cgo, err := r.Source.Host.GoEnv(ctx, r.path(m.Dir), env, "CGO_CPPFLAGS")
			return append(env, "CGO_CPPFLAGS="+cgo["CGO_CPPFLAGS"]+" -DTREEMARK_"+m.tree.cHeaders.Value), settings, err
		}
	}
	return env, settings, nil
}
