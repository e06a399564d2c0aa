package engine

import (
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/marker"
)

// failedMark starts a unit's entry in the history if its last run failed. The
// key of its last pass follows.
const failedMark = "!"

// historyKey is one entry for all the files of a per-file check.
func historyKey(j *job, u *unit) string {
	if j.work.PerFile {
		return j.Name
	}
	return j.Name + " " + u.Name
}

// An explainer says why the units of one check have no pass, by comparing
// their manifests with those of their last passes.
type explainer struct {
	*run
	job *job
	// differences is by pair of keys. Many units miss for one reason.
	differences map[[2]string]difference
}

// A difference is the first thing that differs between two manifests.
type difference struct {
	what string
	// through is the imports that lead to it.
	through []string
}

func (e *explainer) miss(u *unit, lastKey string) string {
	if e.job.work.PerFile {
		shared := u.Inputs[0]
		if now, _ := e.source.Part(shared); lastKey != "" && lastKey != shared.Value {
			if d := e.compare(lastKey, shared.Value, now); d.what != "" {
				return d.what
			}
		}
		return "this content has not passed"
	}
	d := e.compare(lastKey, u.key, u.Inputs)
	switch n := len(d.through); {
	case u.failedBefore && d.what == "":
		return "it failed last time"
	case d.what == "":
		return "no earlier pass"
	case n > 1:
		d.what += ", imported through " + strings.Join(d.through[:n-1], " → ")
	case n == 1:
		d.what += ", which it imports"
	}
	if u.failedBefore {
		return "it failed last time; since it passed, " + d.what
	}
	return d.what
}

func (e *explainer) compare(oldKey, newKey string, now marker.Manifest) difference {
	d, known := e.differences[[2]string{oldKey, newKey}]
	if known {
		return d
	}
	if then, ok := e.Store.Manifest(oldKey); ok {
		d = e.firstDifference(then, now)
	}
	if e.differences == nil {
		e.differences = map[[2]string]difference{}
	}
	e.differences[[2]string{oldKey, newKey}] = d
	return d
}

func (e *explainer) firstDifference(then, now marker.Manifest) difference {
	before := map[marker.Fact]string{}
	for _, fact := range then {
		before[marker.Fact{Kind: fact.Kind, Name: fact.Name}] = fact.Value
	}
	for _, fact := range now {
		old := marker.Fact{Kind: fact.Kind, Name: fact.Name}
		value, existed := before[old]
		delete(before, old)
		if existed && value == fact.Value || !existed && slices.Contains(then, fact) {
			continue
		}
		if old.Value = value; !existed {
			old.Value = checks.Absent
		}
		if below, ok := e.source.Part(fact); ok && existed {
			if d := e.compare(value, fact.Value, below); d.what != "" {
				if fact.Kind == marker.Import {
					d.through = append([]string{fact.Name}, d.through...)
				}
				return d
			}
		}
		if !slices.Contains(then, fact) {
			return difference{what: describe(old, fact)}
		}
	}
	for _, fact := range then {
		if !slices.Contains(now, fact) {
			return difference{what: describe(fact, marker.Fact{Value: checks.Absent})}
		}
	}
	return difference{}
}

// describe puts the change of one fact into words.
func describe(then, now marker.Fact) string {
	name, verb := shell.Plain(then.Name), " changed"
	if then.Value == checks.Absent {
		verb = " was added"
	} else if now.Value == checks.Absent {
		verb = " was removed"
	}
	switch then.Kind {
	case marker.Tree:
		return "the tree changed"
	case marker.Platform:
		return "the platform changed"
	case marker.Rules:
		return "Treemark's rules changed"
	case marker.Go:
		old, _, _ := strings.Cut(then.Value, "/")
		if version, _, _ := strings.Cut(now.Value, "/"); verb == " changed" && version != old {
			return "Go changed from " + old + " to " + version
		}
		return "Go's settings or the module's go line changed"
	case marker.Tool:
		return "the program " + name + verb
	case marker.Env:
		return "the variable " + name + verb
	case marker.Carry:
		return "the carried " + name + verb
	case marker.Submodule:
		return "a submodule was cloned or removed"
	case marker.Module, marker.Outside:
		return "the module " + name + verb
	case marker.Import:
		return "the import " + name + verb
	case marker.Need:
		return "the inputs of " + name + ", which it needs, changed"
	}
	if strings.HasPrefix(then.Value, "directory:") && strings.HasPrefix(now.Value, "directory:") {
		return "the list of files in " + name + verb
	}
	if name == "" {
		name = "the check's setup"
	}
	return name + verb
}
