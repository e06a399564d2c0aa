package checks

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/glob"
	"github.com/treemark/treemark/internal/host"
	"github.com/treemark/treemark/marker"
)

// Absent is the value of a fact about a path that the tree does not have.
const Absent = "absent"

// Fact returns a fact that a unit was seen to depend on, with its present value.
func (s *Source) Fact(ctx context.Context, kind marker.Kind, name string) (marker.Fact, error) {
	switch kind {
	case marker.Tree:
		return s.wholeTree(), nil
	case marker.File, marker.Stat:
		return s.pathFact(kind, name), nil
	default:
		return s.Host.Fact(ctx, kind, name)
	}
}

func (s *Source) wholeTree() marker.Fact { return marker.Fact{Kind: marker.Tree, Value: s.Listing.ID} }

func (s *Source) pathFact(kind marker.Kind, name string) marker.Fact {
	fact := marker.Fact{Kind: kind, Name: name}
	entry, opaque := s.Listing.Owner(name)
	switch {
	case opaque:
		fact.Value = s.fileFact(entry).Value
	case entry.Path != name:
		fact.Value = Absent
	case entry.Mode != git.Directory:
		fact.Value = s.fileFact(entry).Value
	case kind == marker.Stat:
		fact.Value = "directory"
	default:
		var names []byte
		for _, child := range s.Listing.Children(name) {
			names = fmt.Appendf(names, "%s %s\x00", child.Mode[:3], child.Path)
		}
		fact.Value = "directory:" + marker.Hash(names)
	}
	return fact
}

// fileFact is the content of an entry. A link could lead anywhere in the tree.
func (s *Source) fileFact(entry git.Entry) marker.Fact {
	if entry.Mode == git.Symlink {
		entry.ID = s.Listing.ID
	}
	return marker.Fact{Kind: marker.File, Name: entry.Path, Value: string(entry.Mode) + ":" + entry.ID}
}

// matching is the content of the files below dir that a list covers, or of all
// of them if it is nil. It has a part for each directory, so that what changed
// can be named later without a copy of the whole list for every pass.
func (s *Source) matching(dir string, patterns glob.List) (fact marker.Fact, found bool) {
	var manifest marker.Manifest
	for _, entry := range s.Listing.Children(dir) {
		switch {
		case entry.Mode == git.Directory:
			if below, found := s.matching(entry.Path, patterns); found {
				manifest = append(manifest, below)
			}
		case patterns == nil || patterns.Match(entry.Path) || mayBeDirectory(entry) && patterns.MayEnter(entry.Path):
			manifest = append(manifest, s.fileFact(entry))
		}
	}
	if len(manifest) == 0 {
		return marker.Fact{Kind: marker.Part, Name: dir + "/"}, false
	}
	return s.part(marker.Part, dir+"/", manifest), true
}

// mayBeDirectory guesses by the name of a link, since its target is not listed.
func mayBeDirectory(entry git.Entry) bool {
	return entry.Mode == git.Gitlink || entry.Mode == git.Symlink && path.Ext(strings.TrimLeft(path.Base(entry.Path), ".")) == ""
}

// basis is what every unit of a check depends on: its definition, its tools
// and variables, and what the snapshot holds beside the tree.
func (s *Source) basis(ctx context.Context, c Check, more ...marker.Fact) (marker.Manifest, error) {
	// What decides only when a check runs, or what follows it, is left out.
	definition := c.Check
	definition.Enabled, definition.Tier, definition.When, definition.Fix, definition.Packages = nil, "", nil, "", nil
	definition.Coverage, definition.Files = nil, nil
	text, err := json.Marshal(definition)
	if err != nil {
		return nil, err
	}
	facts := append(host.Basis(), marker.Fact{Kind: marker.Definition, Name: "the definition of " + c.Name, Value: marker.Hash(text)})

	wanted := slices.Clone(more)
	for _, tool := range c.Tools {
		if _, err := s.Host.LookPath(tool); err != nil && !isPath(tool) {
			return nil, fmt.Errorf("the check %s cannot run: %w", c.Name, err)
		}
		wanted = append(wanted, s.programFact(c, tool))
	}
	wanted = append(wanted, variables(c, c.Env)...)
	for _, pattern := range s.Config.Carry {
		wanted = append(wanted, marker.Fact{Kind: marker.Carry, Name: pattern})
	}
	submodules, err := s.submodules.get("", func() ([]git.Submodule, error) { return s.Repo.Submodules(ctx, s.Listing) })
	if err != nil {
		return nil, err
	}
	for _, submodule := range submodules {
		wanted = append(wanted, marker.Fact{Kind: marker.Submodule, Name: host.SubmoduleName(submodule)})
	}
	known, err := s.lookUp(ctx, wanted)
	return append(facts, known...).Sorted(), err
}

// lookUp gives a value to each fact that has none yet.
func (s *Source) lookUp(ctx context.Context, facts marker.Manifest) (known marker.Manifest, err error) {
	for _, fact := range facts {
		if fact.Kind == "" {
			continue
		}
		if fact.Value == "" && fact.Kind != marker.Part {
			if fact, err = s.Fact(ctx, fact.Kind, fact.Name); err != nil {
				return nil, err
			}
		}
		known = append(known, fact)
	}
	return known, nil
}

// variables leaves out those that the check sets itself.
func variables(c Check, names []string) (facts marker.Manifest) {
	for _, name := range names {
		if _, set := c.SetEnv[name]; !set && host.Keyable(name) {
			facts = append(facts, marker.Fact{Kind: marker.Env, Name: name})
		}
	}
	return facts
}

// declaredInputs is the files that a built-in or per-file check reads beside
// its own, and a warning if there are none.
func (s *Source) declaredInputs(c Check) (facts marker.Manifest, warnings []string) {
	if len(c.Inputs) == 0 {
		return nil, nil
	}
	fact, found := s.matching(".", c.Inputs)
	if !found && len(s.Config.Carry) == 0 {
		warnings = append(warnings, fmt.Sprintf("the inputs of %s match no file in the tree: correct them, or list ignored files under carry", c.Name))
	}
	return marker.Manifest{fact}, warnings
}

// fileUnits makes a unit of each file.
func (s *Source) fileUnits(files []git.Entry, basis marker.Manifest) []*Unit {
	shared := s.part(marker.Part, "", basis)
	units := make([]*Unit, len(files))
	for i, file := range files {
		units[i] = &Unit{Name: file.Path, Inputs: marker.Manifest{shared, s.fileFact(file)}}
	}
	return units
}
