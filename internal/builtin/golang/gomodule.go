package golang

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/golang/gosrc"
	"github.com/treemark/treemark/marker"
)

// A goModule is a module's packages under one set of build flags, each with a
// key that covers its sources and, through theirs, all that it imports.
type goModule struct {
	*gosrc.Module
	graph gosrc.Graph
	// roots is what ./... matches. It is just "./..." if go could not list them.
	roots []string

	suite *Suite
	tree  *goTree
	nodes map[string]*goNode
	tests map[string]*goNode
}

const allPackages = "./..."

// loadModule asks go for a module's graph, unless it was asked before about a
// tree with the same imports.
func (s *Suite) loadModule(ctx context.Context, in *checks.Input, tree *goTree, m *gosrc.Module) (*goModule, error) {
	flags := buildFlags(in.Settings)
	key, err := graphKey(ctx, tree, m, flags, in.Settings.SetEnv)
	if err != nil {
		return nil, err
	}
	return s.modules.Get(key, func() (_ *goModule, err error) {
		module := &goModule{Module: m, suite: s, tree: tree}
		if text, ok := tree.Memo(key); !ok || json.Unmarshal(text, &module.graph) != nil {
			if module.graph, err = listPackages(ctx, in, m, flags, key); err != nil {
				return nil, err
			}
		}
		isLoaded := module.graph != nil
		for _, path := range slices.Sorted(maps.Keys(module.graph)) {
			if p := module.graph[path]; p.Root {
				module.roots = append(module.roots, path)
				isLoaded = isLoaded && p.Dir != ""
			}
		}
		if !isLoaded {
			module.graph = nil
			module.roots = []string{allPackages}
		}
		module.computeKeys()
		return module, nil
	})
}

// graphKey covers all that the output of `go list` depends on.
func graphKey(ctx context.Context, tree *goTree, m *gosrc.Module, flags []string, env map[string]string) (string, error) {
	surroundings, err := tree.Surroundings(ctx)
	if err != nil {
		return "", err
	}
	toolchainFacts, err := tree.Facts(ctx, toolchain(m)...)
	if err != nil {
		return "", err
	}
	imports := tree.importDigests[m]
	if hasFlag(flags, "modfile") || hasFlag(flags, "overlay") {
		imports = checks.WholeTree(tree)
	}
	how := marker.Fact{Kind: marker.Definition, Name: "go list", Value: fmt.Sprintf("%q %q %q", m.Dir, flags, env)}
	return slices.Concat(surroundings, toolchainFacts, marker.Manifest{imports, how}).Key(), nil
}

// listPackages returns no graph if the module is too broken to list. The
// check then runs on all of it, and go says what is wrong.
func listPackages(ctx context.Context, in *checks.Input, m *gosrc.Module, flags []string, key string) (gosrc.Graph, error) {
	x, err := in.Exec(ctx)
	if err != nil {
		return nil, err
	}
	var listed bytes.Buffer
	args := append([]string{"go"}, gosrc.ListArgs(flags)...)
	exit, err := x.Run(ctx, checks.Command{Dir: m.Dir, Env: moduleEnv(x, m), Args: args, Stdout: &listed})
	if err != nil {
		return nil, err
	}
	if exit.Code != 0 {
		return nil, infrastructureError(exit.Output)
	}
	graph, err := gosrc.ParseGraph(&listed, x.Path("."))
	if err != nil {
		return nil, fmt.Errorf("reading the output of go list: %w", err)
	}
	var faults strings.Builder
	for _, p := range graph {
		if p.Error != "" {
			faults.WriteString(p.Error + "\n")
		}
	}
	if faults.Len() > 0 {
		return graph, infrastructureError(faults.String())
	}
	// A snapshot that was damaged meanwhile could list fewer packages.
	if touched, _ := x.Touched(ctx); touched {
		return nil, nil
	}
	if text, err := json.Marshal(graph); err == nil {
		in.Tree.SetMemo(key, text)
	}
	return graph, nil
}

// buildEnv is the environment for compiling the module's packages.
func (m *goModule) buildEnv(ctx context.Context, x checks.Exec) (env []string, settings map[string]string, err error) {
	env = moduleEnv(x, m.Module)
	if settings, err = m.suite.Env(ctx, x, m.Dir, env); err != nil {
		return nil, nil, err
	}
	// Go's build cache does not notice a change to a C header in another directory.
	for _, p := range m.graph {
		if p.Cgo && p.Dir != "" {
			// To answer this, go starts the C compiler, so it is asked only here.
			cgo, err := goEnv(ctx, x, m.Dir, env, "CGO_CPPFLAGS")
			return append(env, "CGO_CPPFLAGS="+cgo["CGO_CPPFLAGS"]+" -DTREEMARK_"+m.tree.cSources.Value), settings, err
		}
	}
	return env, settings, nil
}
