package golang

import (
	"context"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/classify"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/golang/gosrc"
	"github.com/treemark/treemark/marker"
)

// A goTree is what the Go checks know of a tree without running go.
type goTree struct {
	checks.Tree
	modules []*gosrc.Module
	// headers is by blob id.
	headers map[string]gosrc.Header
	// importDigests is, by module, all that `go list` and `go mod tidy` read of the tree.
	importDigests map[*gosrc.Module]marker.Fact
	// links is the tree's symbolic links, which a test can read unseen.
	links marker.Fact
	// cSources is the files that C or assembly could include, or the linker could be given.
	cSources marker.Fact
}

func (s *Suite) load(ctx context.Context, tree checks.Tree) (*goTree, error) {
	return s.goTree.Get("", func() (*goTree, error) {
		var sources []filetree.Entry
		var links, cSources marker.Manifest
		for _, entry := range tree.Listing().Files {
			switch {
			case entry.Mode == filetree.Symlink:
				links = append(links, marker.Fact{Kind: marker.File, Name: entry.Path, Value: entry.ID})
			case gosrc.IsGoFile(entry):
				if !gosrc.Vendored(entry.Path) {
					sources = append(sources, entry)
				}
			case entry.Mode == filetree.Gitlink, classify.IsSource(entry.Path), strings.HasSuffix(entry.Path, ".inc"):
				cSources = append(cSources, tree.Content(entry))
			}
		}
		t := &goTree{
			Tree:     tree,
			links:    tree.Part(marker.Part, "the symbolic links", links),
			cSources: tree.Part(marker.Part, "the C sources", cSources),
		}
		var err error
		if t.modules, err = s.readModules(ctx, tree); err != nil {
			return nil, err
		}
		if t.headers, err = gosrc.Headers(ctx, tree, sources); err != nil {
			return nil, err
		}
		t.digestImports()
		return t, nil
	})
}

// digestImports gives each module its importDigests.
func (t *goTree) digestImports() {
	owners := gosrc.Owners{Listing: t.Listing()}
	byOwner := map[string]marker.Manifest{}
	everywhere := marker.Manifest{t.links}
	gowork := t.Getenv("GOWORK")
	for _, entry := range t.Listing().Files {
		if entry.Mode == filetree.Gitlink || entry.Path == gowork {
			everywhere = append(everywhere, t.Content(entry))
		}
		if !classify.IsSource(entry.Path) && !classify.IsModuleFile(entry.Path) {
			continue
		}
		fact := t.Content(entry)
		if header, ok := t.headers[entry.ID]; ok && gosrc.IsGoFile(entry) {
			fact.Value = header.Digest
		}
		owner := owners.Of(filetree.Dir(entry.Path))
		byOwner[owner] = append(byOwner[owner], fact)
	}
	keys := map[string]string{}
	for owner, facts := range byOwner {
		keys[owner] = facts.Key()
	}
	t.importDigests = map[*gosrc.Module]marker.Fact{}
	for _, m := range t.modules {
		facts := slices.Clone(everywhere)
		dirs := m.Reach
		if m.Work != "" {
			dirs = append(slices.Clone(dirs), filetree.Dir(m.Work))
		}
		for _, dir := range dirs {
			facts = append(facts, marker.Fact{Kind: marker.Part, Name: dir, Value: keys[owners.Of(dir)]})
		}
		t.importDigests[m] = marker.Fact{Kind: marker.Files, Name: "an import or a module file", Value: facts.Key()}
	}
}
