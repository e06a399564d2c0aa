package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/engine/store"
	"github.com/treemark/treemark/internal/machine"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/marker"
)

// An explainer says why units have no pass, by comparing their manifests with
// those of their last passes.
type explainer struct {
	store *store.Store
	facts *treeFacts
	// differences is by pair of keys. Many units miss for one reason.
	differences map[[2]string]difference
	// filesReason is the reason of every file of the check, once it is known.
	filesReason string
}

func newExplainer(stored *store.Store, facts *treeFacts) *explainer {
	return &explainer{store: stored, facts: facts, differences: map[[2]string]difference{}}
}

// A difference is the first thing that differs between two manifests.
type difference struct {
	what string
	// through is the imports that lead to it.
	through []string
}

// fileMiss explains a file's miss by what all the check's files share.
func (e *explainer) fileMiss(last store.Last, shared marker.Manifest) string {
	if e.filesReason == "" {
		e.filesReason = cmp.Or(e.compare(last.PassedKey, shared.Key(), shared).what, "this content has not passed")
	}
	return e.filesReason
}

func (e *explainer) miss(u unit) string {
	var d difference
	if u.last.PassedKey != "" {
		d = e.compare(u.last.PassedKey, u.key(), u.inputs())
	}
	switch n := len(d.through); {
	case u.last.Failed && d.what == "":
		return "it failed last time"
	case d.what == "":
		return "no earlier pass"
	case n > 1:
		d.what += ", imported through " + strings.Join(d.through[:n-1], " → ")
	case n == 1:
		d.what += ", which it imports"
	}
	if u.last.Failed {
		return "it failed last time; since it passed, " + d.what
	}
	return d.what
}

func (e *explainer) compare(oldKey, newKey string, now marker.Manifest) difference {
	pair := [2]string{oldKey, newKey}
	d, known := e.differences[pair]
	if known || oldKey == "" {
		return d
	}
	if then, ok := e.store.Manifest(oldKey); ok {
		d = e.firstDifference(then, now)
	}
	e.differences[pair] = d
	return d
}

func (e *explainer) firstDifference(then, now marker.Manifest) difference {
	before := map[marker.Ref]string{}
	for _, fact := range then {
		before[fact.Ref()] = fact.Value
	}
	for _, fact := range now {
		value, existed := before[fact.Ref()]
		if existed && value == fact.Value || slices.Contains(then, fact) {
			continue
		}
		if !existed {
			value = marker.Absent
		}
		if below, ok := e.facts.behind(fact); ok && existed {
			if d := e.compare(value, fact.Value, below); d.what != "" {
				if fact.Kind == marker.Import {
					d.through = append([]string{fact.Name}, d.through...)
				}
				return d
			}
		}
		return difference{what: describe(marker.Fact{Kind: fact.Kind, Name: fact.Name, Value: value}, fact)}
	}
	for _, fact := range then {
		if !slices.Contains(now, fact) {
			return difference{what: describe(fact, marker.Fact{Value: marker.Absent})}
		}
	}
	return difference{}
}

// describe puts the change of one fact into words.
func describe(then, now marker.Fact) string {
	verb := "changed"
	if then.Value == marker.Absent {
		verb = "was added"
	} else if now.Value == marker.Absent {
		verb = "was removed"
	}
	name := plaintext.QuoteIfUnsafe(then.Name)
	switch {
	case !then.Kind.OfTree():
		return machine.Describe(then, now, verb)
	case then.Kind == marker.Tree:
		return "the tree changed"
	case then.Kind == marker.Files:
		return "a file that it may read changed"
	case then.Kind == marker.Need:
		return "the inputs of " + name + ", which it needs, changed"
	case then.Kind == marker.Module:
		name = "the module " + name
	case then.Kind == marker.Import:
		name = "the import " + name
	case then.IsListing() && now.IsListing():
		name = "the list of files in " + name
	case name == "":
		name = "the check's setup"
	case then.Kind == marker.Part && !strings.HasSuffix(name, "/"):
		verb = "changed" // Unlike a directory's, its name may be a plural.
	}
	return name + " " + verb
}
