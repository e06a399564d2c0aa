package golang

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/classify"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/golang/reach"
	"github.com/treemark/treemark/marker"
)

// A goNode is a package, or a package with its tests.
type goNode struct {
	// fact covers all its sources and, through theirs, all that it imports.
	fact marker.Fact
	// files is its own sources, or its own test files, with what they embed.
	files marker.Manifest
	// unobservable says why its reads cannot be observed from inside a test binary.
	unobservable string
	// broken means that it or an import does not load, so its inputs are unknown.
	broken bool
	cgo    bool
}

func (m *goModule) computeKeys() {
	m.nodes = map[string]*goNode{}
	m.tests = map[string]*goNode{}
	for _, path := range m.roots {
		p := m.graph[path]
		if p == nil {
			m.tests[path] = &goNode{fact: checks.WholeTree(m.tree), broken: true}
			continue
		}
		own := m.node(path)
		test := *own
		test.files = m.sources(&test, p.Dir, true, slices.Concat(p.Tests.Embeds, p.ExternalTests.Embeds))
		facts := slices.Concat(
			marker.Manifest{{Kind: marker.Part, Name: "the package", Value: own.fact.Value}},
			test.files,
			m.imports(&test, p.TestImports()),
		)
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
	name := cmp.Or(p.Dir, path)
	if p.Dir == "" {
		version, _, _ := strings.Cut(p.Version, "@")
		n.files = marker.Manifest{{Kind: marker.Module, Name: version, Value: p.Version + path}}
	} else {
		language := marker.Fact{Kind: marker.Definition, Name: "the module of " + path, Value: "go" + p.Language}
		n.files = append(marker.Manifest{language}, m.sources(n, p.Dir, false, p.Embeds)...)
		if p.Cgo || p.Assembly {
			n.files = append(n.files, m.native)
		}
	}
	if p.Cgo {
		n.unobservable = name + " uses cgo"
	} else if p.RawCalls {
		n.unobservable = name + " makes system calls directly"
	}
	n.fact = m.tree.Part(marker.Import, name, slices.Concat(n.files, m.imports(n, p.Imports)))
	m.nodes[path] = n
	return n
}

func (m *goModule) imports(into *goNode, paths []string) (facts marker.Manifest) {
	for _, path := range paths {
		if p := m.graph[path]; p != nil && p.Standard {
			continue
		}
		n := m.node(path)
		facts = append(facts, n.fact)
		into.broken = into.broken || n.broken
		into.cgo = into.cgo || n.cgo
		into.unobservable = cmp.Or(into.unobservable, n.unobservable)
	}
	return facts
}

// sources is a directory's test files, or its other sources, with what they
// embed. Files for other platforms are included, since vet reads them.
func (m *goModule) sources(into *goNode, dir string, tests bool, embeds []string) (facts marker.Manifest) {
	listing := m.tree.Listing()
	if owner, opaque := listing.Nearest(dir); opaque {
		return marker.Manifest{m.tree.Content(owner)}
	}
	for _, entry := range listing.Children(dir) {
		isTest := strings.HasSuffix(entry.Path, "_test.go")
		if entry.Mode == filetree.Directory || !classify.IsSource(entry.Path) || isTest != tests {
			continue
		}
		facts = append(facts, m.tree.Content(entry))
		if m.tree.headers[entry.ID].RawCalls {
			into.unobservable = entry.Path + " makes system calls directly"
		}
	}
	if len(embeds) > 0 {
		listing.Walk(dir, func(entry filetree.Entry) {
			file := strings.TrimPrefix(entry.Path, dir+"/")
			embedsFile := func(pattern string) bool { return classify.Embeds(pattern, file) }
			if entry.Mode == filetree.Gitlink || slices.ContainsFunc(embeds, embedsFile) {
				fact := m.tree.Content(entry)
				fact.Kind = marker.Files // An embedded Go file is data, not code.
				facts = append(facts, fact)
			}
		})
	}
	return facts
}

// digests is what package reach needs to know of a package's files.
func (m *goModule) digests(path string) reach.Digests {
	digests, _ := m.knownDigests.Get(path, func() (reach.Digests, error) {
		files := m.nodes[path].files
		isCode := func(fact marker.Fact) bool { return fact.Kind == marker.File && strings.HasSuffix(fact.Name, ".go") }
		return reach.Digests{Whole: files.Key(), BesideCode: slices.DeleteFunc(slices.Clone(files), isCode).Key()}, nil
	})
	return digests
}

// wholeInputs is all the sources that a root and its tests are built from.
func (m *goModule) wholeInputs(path string) marker.Manifest {
	return marker.Manifest{m.tests[path].fact}
}

// compileInputs is what decides whether a root and its tests compile and pass
// vet: its own files, and only as much of its imports as those can see.
func (m *goModule) compileInputs(ctx context.Context, path string) (marker.Manifest, error) {
	test := m.tests[path]
	if test.broken {
		return m.wholeInputs(path), nil
	}
	// Working that out means parsing, so it is kept for these exact sources.
	key := marker.Hash(m.build + path + test.fact.Value)
	used := marker.Fact{Kind: marker.Part, Name: "a declaration that it imports"}
	var known bool
	if used.Value, known = m.usedTable().Get(key); !known {
		facts, err := m.program.VetInputs(ctx, path)
		if err != nil {
			return nil, err
		}
		if facts != nil {
			used = m.tree.Part(used.Kind, used.Name, facts)
		}
		m.usedTable().Set(key, used.Value)
	}
	if used.Value == "" {
		return m.wholeInputs(path), nil
	}
	own := m.tree.Part(marker.Part, "the package", slices.Concat(m.nodes[path].files, test.files))
	return marker.Manifest{own, used}, nil
}

// filesBehind names the files in the tree that a root's tests are built from.
func (m *goModule) filesBehind(path string) []marker.Ref {
	if m.tests[path].broken {
		return []marker.Ref{{Kind: marker.Tree}}
	}
	refs := []marker.Ref{{Kind: marker.File, Name: strings.TrimPrefix(m.Dir+"/go.mod", "./")}}
	for _, imported := range m.graph.Closure(append(m.graph[path].TestImports(), path)...) {
		if dir := m.graph[imported].Dir; dir != "" {
			refs = append(refs, marker.Ref{Kind: marker.File, Name: dir})
			for _, fact := range m.nodes[imported].files {
				if fact.Kind == marker.File || fact.Kind == marker.Files {
					refs = append(refs, marker.Ref{Kind: marker.File, Name: fact.Name})
				}
			}
		}
	}
	return refs
}
