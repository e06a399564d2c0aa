package golang

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/golang/gosrc"
	"github.com/treemark/treemark/internal/golang/reach"
	"github.com/treemark/treemark/internal/machine"
	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// A goModule is a module's packages for one platform, under one set of build flags.
type goModule struct {
	*gosrc.Module
	graph gosrc.Graph
	// roots is what ./... matches. It is just "./..." if go could not list them.
	roots []string
	// platform is "" for this machine's, or else as in "windows/amd64".
	platform string
	// build is a digest of the toolchain, the platform and the flags.
	build string
	// release is the toolchain's version, without the experiments that may follow it.
	release string
	// native is the files that C or assembly could include, if the tree has any such package.
	native marker.Fact

	suite   *Suite
	tree    *goTree
	nodes   map[string]*goNode
	tests   map[string]*goNode
	program *reach.Program

	knownDigests sys.OncePerKey[string, reach.Digests]
	// usedTable has, by a package's exact sources, a digest of what it uses of its imports.
	usedTable func() checks.Table
	// imported holds the packages that some other package, or its tests, import.
	imported func() map[string]bool
}

const allPackages = "./..."

// loadModule asks go for a module's graph, unless it was asked before about a
// tree with the same imports.
func (s *Suite) loadModule(
	ctx context.Context, in *checks.Input, tree *goTree, m *gosrc.Module, platform string,
) (*goModule, error) {
	flags := buildFlags(in.Settings)
	surroundings, err := tree.Surroundings(ctx)
	if err != nil {
		return nil, err
	}
	toolchainFacts, err := tree.Facts(ctx, toolchain(m)...)
	if err != nil {
		return nil, err
	}
	module := &goModule{Module: m, platform: platform, suite: s, tree: tree}
	module.release, _, _ = strings.Cut(machine.GoVersion(toolchainFacts[0]), " ")
	module.build = marker.Hash(fmt.Sprintf("%s %q %q %q %q", toolchainFacts.Key(), m.Dir, platform, flags, in.Settings.SetEnv))
	key := "go list " + module.build + surroundings.Key() + tree.importDigests[m].Value
	return s.modules.Get(key, func() (_ *goModule, err error) {
		if text, ok := tree.Memo(key); !ok || json.Unmarshal(text, &module.graph) != nil {
			if module.graph, err = module.listPackages(ctx, in, flags, key); err != nil {
				return nil, err
			}
		}
		module.findRoots()
		if module.native, err = module.nativeInputs(ctx); err != nil {
			return nil, err
		}
		module.computeKeys()
		module.program = reach.New(module.graph, tree, module.digests)
		module.usedTable = sync.OnceValue(func() checks.Table { return tree.Table("go declarations in use " + m.Dir) })
		module.imported = sync.OnceValue(module.graph.Imported)
		return module, nil
	})
}

// findRoots drops the graph if the module has to be checked whole.
func (m *goModule) findRoots() {
	isLoaded := m.graph != nil
	for _, path := range slices.Sorted(maps.Keys(m.graph)) {
		p := m.graph[path]
		// Go reports packages that differ only in case when it is given both.
		isLoaded = isLoaded && !strings.Contains(p.Error, "case-insensitive import collision")
		if p.Root {
			m.roots = append(m.roots, path)
			isLoaded = isLoaded && p.Dir != ""
		}
	}
	if !isLoaded {
		m.graph = nil
		m.roots = []string{allPackages}
	}
}

// env is the environment of a go command for the module.
func (m *goModule) env(x checks.Exec) []string {
	env := moduleEnv(x, m.Module)
	if system, arch, ok := strings.Cut(m.platform, "/"); ok {
		env = append(env, "GOOS="+system, "GOARCH="+arch)
	}
	return env
}

// listPackages returns no graph if the module is too broken to list. The
// check then runs on all of it, and go says what is wrong.
func (m *goModule) listPackages(ctx context.Context, in *checks.Input, flags []string, key string) (gosrc.Graph, error) {
	x, err := in.Exec(ctx)
	if err != nil {
		return nil, err
	}
	var listed bytes.Buffer
	args := append([]string{"go"}, gosrc.ListArgs(flags)...)
	exit, err := x.Run(ctx, checks.Command{Dir: m.Dir, Env: m.env(x), Args: args, Stdout: &listed})
	if err != nil {
		return nil, err
	}
	if exit.Code != 0 {
		return nil, InfrastructureError(exit.Output)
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
		return graph, InfrastructureError(faults.String())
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
