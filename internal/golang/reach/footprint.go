package reach

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/golang/gosrc"
)

// A Footprint is the code that one run of a package's tests depended on. It
// takes about 6 bytes for each function that ran, and as many for each package.
type Footprint struct {
	// Digest covers all of it, and alone decides whether it is unchanged.
	Digest []byte `json:"digest"`
	// Whole means that it is not known which functions ran, so that every package counts whole.
	Whole bool `json:"whole,omitempty"`
	// Functions has an entry for each slot that was marked, and Groups one for each package or module.
	Functions entries `json:"functions,omitempty"`
	Groups    entries `json:"groups,omitempty"`
}

// entries is a packed list of ids, each with a short hash that serves only to name what changed.
type entries []byte

const entrySize = 6

func (e entries) with(id uint32, short uint16) entries {
	return binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint32(e, id), short)
}

func (e entries) unpack() map[uint32]uint16 {
	shorts := make(map[uint32]uint16, len(e)/entrySize)
	for ; len(e) >= entrySize; e = e[entrySize:] {
		shorts[binary.LittleEndian.Uint32(e)] = binary.LittleEndian.Uint16(e[4:])
	}
	return shorts
}

// A named is a function or a group as it is now.
type named struct {
	name  string
	id    uint32
	short uint16
}

// A measure is a footprint with the names of its parts.
type measure struct {
	Footprint
	functions, groups []named
}

// Footprint returns the footprint of a run of a root's tests. Executed says
// whether a slot was marked, and is nil if that is not known.
func (p *Program) Footprint(ctx context.Context, root string, executed func(slot uint32) bool) (Footprint, error) {
	m, err := p.measure(ctx, root, executed)
	return m.Footprint, err
}

// ChangeSince says what has changed of a footprint's code, or returns "".
func (p *Program) ChangeSince(ctx context.Context, root string, then Footprint) (string, error) {
	functions := then.Functions.unpack()
	executed := func(slot uint32) bool {
		_, marked := functions[slot]
		return marked
	}
	if then.Whole {
		executed = nil
	}
	now, err := p.measure(ctx, root, executed)
	if err != nil || bytes.Equal(now.Digest, then.Digest) {
		return "", err
	}
	for _, function := range now.functions {
		if function.short != functions[function.id] {
			return function.name + " changed, which its tests execute", nil
		}
	}
	groups := then.Groups.unpack()
	for _, group := range now.groups {
		short, existed := groups[group.id]
		name := p.describe(group.name)
		switch {
		case existed && short == group.short, group.name == startOrder:
		case !existed:
			return "it now imports " + name, nil
		case group.name == root && now.Whole:
			return "its own code changed", nil
		case now.Whole || p.followed(group.name) == nil:
			return name + " changed, which it imports", nil
		default:
			return "a declaration in " + name + " changed, which its tests use", nil
		}
	}
	return "the packages that it imports, or the order that they start in, changed", nil
}

// startOrder is the group of which packages the binary has, and in what order they start.
const startOrder = "the order of packages"

func (p *Program) measure(ctx context.Context, root string, executed func(uint32) bool) (measure, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	closure := p.graph.Closure(append(p.graph[root].TestImports(), root)...)
	if executed != nil {
		if err := p.load(ctx, closure); err != nil {
			return measure{}, err
		}
	}
	var m measure
	w := p.newWalk()
	m.Whole = executed == nil || !p.canFollow(root, closure)
	if m.Whole {
		for _, path := range closure {
			w.useWhole(path)
		}
	} else {
		m.functions = w.useExecuted(root, closure, executed)
	}
	for _, function := range m.functions {
		m.Functions = m.Functions.with(function.id, function.short)
	}
	var all []byte
	for _, group := range slices.Sorted(maps.Keys(w.sums)) {
		id := gosrc.HashOf(group)
		part := named{name: group, id: binary.LittleEndian.Uint32(id[:]), short: uint16(w.sums[group][0])}
		m.groups = append(m.groups, part)
		m.Groups = m.Groups.with(part.id, part.short)
		all = fmt.Appendf(all, "%s %x\n", group, *w.sums[group])
	}
	digest := gosrc.HashOf(all)
	m.Digest = digest[:]
	return m, nil
}

// useExecuted counts what runs when the binary starts, the functions that were
// executed, and all that those and the test files mention.
func (w *walk) useExecuted(root string, closure []string, executed func(uint32) bool) (functions []named) {
	w.useFiles(w.packages[root].Own, w.packages[root].External)
	for _, path := range closure {
		pkg := w.followed(path)
		if pkg == nil {
			w.useWhole(path)
			if w.graph[path].SeesLines || w.packages[path] != nil {
				w.traits |= gosrc.SeesLines
			}
			continue
		}
		w.useAlways(pkg)
		for _, d := range pkg.decls {
			ran := d.slot != 0 && (pkg.Embedded || executed(d.slot))
			if ran || d.Runs {
				w.useBody(d)
			}
			if ran {
				hash := w.functionHash(d)
				functions = append(functions, named{d.name(), d.slot, binary.LittleEndian.Uint16(hash[:])})
			}
		}
	}
	if w.traits&gosrc.SeesLines != 0 {
		w.usePlaces()
	}
	w.useStartOrder(root)
	return mergeSharedSlots(functions)
}

func (w *walk) useAlways(pkg *Package) {
	w.count(pkg.Path, gosrc.HashOf(pkg.Name+" "+w.digests(pkg.Path).BesideCode))
	for _, file := range pkg.Sources {
		for _, code := range file.Always {
			always := w.resolve(file, code)
			w.count(pkg.Path, always.hash)
			w.follow(always)
		}
	}
}

// usePlaces counts where code stands, for a test that could ask. That includes
// a function that is only mentioned, whose place can be had without calling it.
func (w *walk) usePlaces() {
	for d := range w.heads {
		if w.bodies[d] || d.Kind == gosrc.Var {
			w.count(d.file.pkg.Path, gosrc.HashOf(d.file.Path+string(d.Place[:])))
		} else if d.Kind == gosrc.Func {
			w.count(d.file.pkg.Path, gosrc.HashOf(fmt.Sprint(d.file.Path, d.Names, d.Line)))
		}
	}
}

// useStartOrder counts which standard packages are there, and the order of the others.
func (w *walk) useStartOrder(root string) {
	var others strings.Builder
	for _, path := range w.graph.TestInitOrder(root, nil, func(string) bool { return true }) {
		if p := w.graph[path]; p != nil && p.Standard {
			w.count(startOrder, gosrc.HashOf(path))
		} else {
			others.WriteString(path + " ")
		}
	}
	w.count(startOrder, gosrc.HashOf(others.String()))
}

// mergeSharedSlots leaves one entry for each slot, as the init functions of a package share one.
func mergeSharedSlots(functions []named) (merged []named) {
	slices.SortStableFunc(functions, func(a, b named) int { return cmp.Compare(a.id, b.id) })
	for _, function := range functions {
		if last := len(merged) - 1; last >= 0 && merged[last].id == function.id {
			merged[last].short += function.short
		} else {
			merged = append(merged, function)
		}
	}
	return merged
}
