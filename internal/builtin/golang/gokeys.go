package golang

import (
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/classify"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/marker"
)

// A goNode is a package, or a package with its tests.
type goNode struct {
	fact marker.Fact
	// unobservable says why its reads cannot be observed.
	unobservable string
	// broken means that it or an import does not load, so its inputs are unknown.
	broken bool
	cgo    bool
}

func (m *goModule) computeKeys() {
	m.nodes, m.tests = map[string]*goNode{}, map[string]*goNode{}
	for _, path := range m.roots {
		p := m.graph[path]
		if p == nil {
			m.tests[path] = &goNode{fact: checks.WholeTree(m.tree), broken: true}
			continue
		}
		own := m.node(path)
		test := *own
		facts := marker.Manifest{{Kind: marker.Part, Name: "the package", Value: own.fact.Value}}
		facts = append(facts, m.sources(&test, p.Dir, true, p.TestEmbeds)...)
		facts = append(facts, m.imports(&test, p.TestImports)...)
		test.fact = m.tree.Part(marker.Part, "the package with its tests", facts)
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
			facts = append(facts, m.tree.cSources)
		}
	}
	if p.Cgo {
		n.unobservable = name + " uses cgo"
	} else if p.RawCalls {
		n.unobservable = name + " makes system calls directly"
	}
	facts = append(facts, m.imports(n, p.Imports)...)
	n.fact = m.tree.Part(marker.Import, name, facts)
	m.nodes[path] = n
	return n
}

func (m *goModule) imports(into *goNode, paths []string) (facts marker.Manifest) {
	for _, path := range paths {
		n := m.node(path)
		facts = append(facts, n.fact)
		into.broken, into.cgo = into.broken || n.broken, into.cgo || n.cgo
		if into.unobservable == "" {
			into.unobservable = n.unobservable
		}
	}
	return facts
}

// sources is a directory's test files, or its other sources, with what they
// embed. Files for other platforms are included, since vet reads them.
func (m *goModule) sources(into *goNode, dir string, tests bool, embeds []string) (facts marker.Manifest) {
	if owner, opaque := m.tree.Listing().Nearest(dir); opaque {
		return marker.Manifest{m.tree.Content(owner)}
	}
	for _, entry := range m.tree.Listing().Children(dir) {
		if entry.Mode == filetree.Directory || !classify.IsSource(entry.Path) || strings.HasSuffix(entry.Path, "_test.go") != tests {
			continue
		}
		facts = append(facts, m.tree.Content(entry))
		if m.tree.headers[entry.ID].RawCalls {
			into.unobservable = entry.Path + " makes system calls directly"
		}
	}
	if len(embeds) > 0 {
		m.tree.Listing().Walk(dir, func(entry filetree.Entry) {
			file := strings.TrimPrefix(entry.Path, dir+"/")
			if entry.Mode == filetree.Gitlink || slices.ContainsFunc(embeds, func(pattern string) bool { return classify.Embeds(pattern, file) }) {
				facts = append(facts, m.tree.Content(entry))
			}
		})
	}
	return facts
}

// unit returns the unit of a root package, named for its directory.
func (m *goModule) unit(path string, shared marker.Fact) *checks.Unit {
	test := m.tests[path]
	unit := &checks.Unit{Name: m.Dir + "/...", Inputs: marker.Manifest{shared, test.fact}}
	if p := m.graph[path]; p != nil {
		unit.Name = p.Dir
	}
	if test.broken {
		unit.Inputs = append(unit.Inputs, checks.WholeTree(m.tree))
		unit.WholeTreeReason = "go cannot load it"
	}
	return unit
}
