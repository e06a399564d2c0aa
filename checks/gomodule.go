package checks

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/treemark/treemark/classify"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/gopkg"
	"github.com/treemark/treemark/marker"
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
	once   sync.Once
	nodes  map[string]*goNode
	tests  map[string]*goNode
}

const allPackages = "./..."

// A goNode is a package, or a package with its tests.
type goNode struct {
	fact marker.Fact
	// unseen says why its reads cannot be observed.
	unseen string
	// broken means that it or an import does not load, so its inputs are unknown.
	broken bool
	cgo    bool
}

// buildFlags returns the flags of a check that change which files are built.
func buildFlags(c Check) []string {
	flags := tagFlag(c)
	for i, flag := range c.Flags {
		name, _, hasValue := strings.Cut(strings.TrimLeft(flag, "-"), "=")
		switch {
		case name == "args":
			return flags
		case !strings.HasPrefix(flag, "-"):
		case slices.Contains([]string{"race", "msan", "asan", "trimpath"}, name):
			flags = append(flags, flag)
		case slices.Contains([]string{"tags", "mod", "modfile", "overlay"}, name):
			if flags = append(flags, flag); !hasValue && i+1 < len(c.Flags) {
				flags = append(flags, c.Flags[i+1])
			}
		}
	}
	return flags
}

// hasFlag reports whether flags holds the named one, in any spelling.
func hasFlag(flags []string, name string) bool {
	return slices.ContainsFunc(flags, func(flag string) bool {
		given, _, _ := strings.Cut(strings.TrimLeft(flag, "-"), "=")
		return strings.HasPrefix(flag, "-") && given == name
	})
}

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
	module, err := s.graphs.get(key, func() (*goModule, error) {
		module := &goModule{Module: m, source: s, tree: tree, roots: []string{allPackages}}
		if text, ok := s.Store.Memo(key); !ok || json.Unmarshal(text, &module.graph) != nil {
			if module.graph, err = s.listPackages(ctx, lister, m, key); err != nil || module.graph == nil {
				return module, err
			}
		}
		module.roots = slices.DeleteFunc(slices.Sorted(maps.Keys(module.graph)), func(path string) bool { return !module.graph[path].Root })
		if slices.ContainsFunc(module.roots, func(path string) bool { return module.graph[path].Dir == "" }) {
			module.graph, module.roots = nil, []string{allPackages}
		}
		return module, nil
	})
	if err == nil {
		module.once.Do(module.computeKeys)
	}
	return module, err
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

func (m *goModule) computeKeys() {
	m.nodes, m.tests = map[string]*goNode{}, map[string]*goNode{}
	for _, path := range m.roots {
		p := m.graph[path]
		if p == nil {
			m.tests[path] = &goNode{fact: m.source.wholeTree(), broken: true}
			continue
		}
		own := m.node(path)
		test := *own
		facts := marker.Manifest{{Kind: marker.Part, Name: "the package", Value: own.fact.Value}}
		facts = append(facts, m.sources(&test, p.Dir, true, p.TestEmbeds)...)
		facts = append(facts, m.imports(&test, p.TestImports)...)
		test.fact = m.source.part(marker.Part, "the package with its tests", facts)
		m.tests[path] = &test
	}
}

func (m *goModule) node(path string) *goNode {
	if n, ok := m.nodes[path]; ok {
		return n
	}
	// An import cycle meets this placeholder.
	m.nodes[path] = &goNode{fact: marker.Fact{Kind: marker.Import, Name: path}, broken: true}
	p := m.graph[path]
	if p == nil {
		return m.nodes[path]
	}
	n := &goNode{broken: p.Error != "", cgo: p.Cgo}
	name := path
	facts := marker.Manifest{{Kind: marker.Definition, Name: "the module of " + path, Value: "go" + p.Language}}
	if p.Dir == "" {
		version, _, _ := strings.Cut(p.Version, "@")
		facts = marker.Manifest{{Kind: marker.Module, Name: version, Value: p.Version + path}}
	} else {
		name = p.Dir
		facts = append(facts, m.sources(n, p.Dir, false, p.Embeds)...)
		if p.Cgo || p.Assembly {
			facts = append(facts, m.tree.cHeaders)
		}
	}
	if p.Cgo {
		n.unseen = name + " uses cgo"
	} else if p.RawCalls {
		n.unseen = name + " makes system calls directly"
	}
	facts = append(facts, m.imports(n, p.Imports)...)
	n.fact = m.source.part(marker.Import, name, facts)
	m.nodes[path] = n
	return n
}

func (m *goModule) imports(into *goNode, paths []string) (facts marker.Manifest) {
	for _, path := range paths {
		n := m.node(path)
		facts = append(facts, n.fact)
		into.broken, into.cgo = into.broken || n.broken, into.cgo || n.cgo
		if into.unseen == "" {
			into.unseen = n.unseen
		}
	}
	return facts
}

// sources is a directory's test files, or its other sources, with what they
// embed. Files for other platforms are included, since vet reads them.
func (m *goModule) sources(into *goNode, dir string, tests bool, embeds []string) (facts marker.Manifest) {
	s := m.source
	if owner, opaque := s.Listing.Owner(dir); opaque {
		return marker.Manifest{s.fileFact(owner)}
	}
	for _, entry := range s.Listing.Children(dir) {
		if entry.Mode == git.Directory || !classify.IsSource(entry.Path) || strings.HasSuffix(entry.Path, "_test.go") != tests {
			continue
		}
		facts = append(facts, s.fileFact(entry))
		if m.tree.headers[entry.ID].RawCalls {
			into.unseen = entry.Path + " makes system calls directly"
		}
	}
	if len(embeds) > 0 {
		s.Listing.Walk(dir, func(entry git.Entry) {
			file := strings.TrimPrefix(entry.Path, dir+"/")
			if entry.Mode == git.Gitlink || slices.ContainsFunc(embeds, func(pattern string) bool { return classify.Embeds(pattern, file) }) {
				facts = append(facts, s.fileFact(entry))
			}
		})
	}
	return facts
}

// unit returns the unit of a root package, named for its directory.
func (m *goModule) unit(path string, basis marker.Fact) *Unit {
	test := m.tests[path]
	unit := &Unit{Name: m.Dir + "/...", Inputs: marker.Manifest{basis, test.fact}}
	if p := m.graph[path]; p != nil {
		unit.Name = p.Dir
	}
	if test.broken {
		unit.Inputs = append(unit.Inputs, m.source.wholeTree())
		unit.Note = "depends on the whole tree, since go cannot load it"
	}
	return unit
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
			return append(env, "CGO_CPPFLAGS="+settings["CGO_CPPFLAGS"]+" -DTREEMARK_"+m.tree.cHeaders.Value), settings, nil
		}
	}
	return env, settings, nil
}
