package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/engine/store"
	"github.com/treemark/treemark/internal/machine"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/marker"
)

// A recorder is the only writer of passes and markers.
type recorder struct {
	tree  *Tree
	plan  *plan
	facts *treeFacts
	store *store.Store

	mu    sync.Mutex
	notes []string
	// machineFacts has, for each job whose pass may go into the marker, what it depends on outside the tree.
	machineFacts map[*job]marker.Manifest
	// behindFiles has, for each check whose pass left files, all that the pass was seen to use.
	behindFiles map[string]marker.Manifest
}

func newRecorder(t *Tree, p *plan, facts *treeFacts, stored *store.Store) *recorder {
	return &recorder{
		tree: t, plan: p, facts: facts, store: stored,
		machineFacts: map[*job]marker.Manifest{}, behindFiles: map[string]marker.Manifest{},
	}
}

// recordJob stores what came of one job.
func (rec *recorder) recordJob(ctx context.Context, j *job, r *result) {
	if j.work == nil {
		return
	}
	rec.mu.Lock()
	defer rec.mu.Unlock()
	defer rec.store.Save(j.Name)
	if r.err == nil {
		for _, failure := range r.failures {
			rec.withdraw(j, failure)
		}
		if r.ran {
			rec.store.SetWriter(j.Name, r.wrote)
		}
		if r.blockedBy == "" && !r.succeeded(j) {
			rec.tree.Markers().Unmark(rec.tree.ID, j.Name)
		}
	}
	if !j.work.Instant {
		rec.saveHistory(j, r)
	}
	if j.leftFiles(r) {
		rec.behindFiles[j.Name] = rec.withNeeds(r.passOf(j.units[0]).Seen)
	}
	facts := rec.factsOutsideTree(j, r)
	// A tool that was replaced meanwhile may not be the one that the key names.
	tools := slices.DeleteFunc(slices.Clone(facts), func(f marker.Fact) bool { return !isTool(f) })
	if r.ran && !rec.facts.machine.Fresh().Holds(ctx, tools) {
		rec.notes = append(rec.notes, fmt.Sprintf("a tool of %s changed while it ran, so its pass is not recorded", j.Name))
		return
	}
	if j.settings.Cacheable() {
		rec.storePasses(j, r)
		rec.machineFacts[j] = facts
	}
}

func isTool(fact marker.Fact) bool {
	return slices.Contains([]marker.Kind{marker.Tool, marker.Go, marker.Outside, marker.Submodule}, fact.Kind)
}

func (rec *recorder) storePasses(j *job, r *result) {
	if j.work.Instant {
		return
	}
	// The files of one command share a pass, which is encoded once.
	var batch marker.Pass
	var keys []string
	flush := func() {
		if len(keys) > 0 {
			stored := batch
			stored.Seen = rec.withNeeds(batch.Seen)
			rec.store.Add(j.Name, stored, keys...)
		}
		keys = nil
	}
	for _, u := range j.units {
		pass, passed := r.passes[u.Unit]
		if !passed || pass.Flaky {
			continue
		}
		if !samePass(pass, batch) {
			flush()
		}
		batch = pass
		keys = append(keys, u.key())
		if !j.byFile() {
			rec.keepManifest(u.key(), u.inputs())
		}
	}
	flush()
	if j.byFile() && len(r.passes) > 0 {
		rec.keepManifest(j.work.Shared.Key(), j.work.Shared)
	}
}

// withNeeds adds what the needed checks used to make their files, which their keys alone do not say.
func (rec *recorder) withNeeds(seen marker.Manifest) marker.Manifest {
	all := seen
	for _, fact := range seen {
		if fact.Kind == marker.Need {
			all = slices.Concat(all, rec.behindFiles[fact.Name]).Sorted()
		}
	}
	return all
}

func samePass(a, b marker.Pass) bool {
	return sameSlice(a.Seen, b.Seen) && a.WholeTreeReason == b.WholeTreeReason && a.Seconds == b.Seconds &&
		a.Data == nil && b.Data == nil && a.Tests == nil && b.Tests == nil
}

// keepManifest keeps a manifest and, if it is new, its parts.
func (rec *recorder) keepManifest(key string, manifest marker.Manifest) {
	if !rec.store.KeepManifest(key, manifest) {
		return
	}
	for _, fact := range manifest {
		if part, ok := rec.facts.behind(fact); ok {
			rec.keepManifest(fact.Value, part)
		}
	}
}

// withdraw removes the stored passes that a failure contradicts.
func (rec *recorder) withdraw(j *job, failure checks.Failure) {
	if len(failure.Units) == 0 {
		return
	}
	suspected := map[*checks.Unit]bool{}
	for _, u := range failure.Units {
		suspected[u] = true
	}
	withdrawn := 0
	for _, u := range j.units {
		if suspected[u.Unit] && u.stored != nil {
			rec.store.Remove(j.Name, u.key())
			withdrawn++
		}
	}
	if withdrawn > 0 {
		rec.tree.Markers().UnmarkAll() // Other trees' markers may rest on those passes.
	}
	if withdrawn < len(suspected) && j.marker == nil {
		return
	}
	what := j.Name
	if len(failure.Units) == 1 && failure.Units[0].Name != j.Name {
		what += " of " + plaintext.QuoteIfUnsafe(failure.Units[0].Name)
	}
	rec.notes = append(rec.notes, what+" failed, which contradicts a stored pass with the same inputs. "+
		"It is flaky, or it has an undeclared input: add that to inputs, env or tools under [checks."+j.Name+"]")
}

// saveHistory notes how each unit ended, for the order and the reasons of the next run.
func (rec *recorder) saveHistory(j *job, r *result) {
	if j.byFile() {
		if len(r.passes) > 0 {
			rec.store.SetLast(j.Name, "", store.Last{PassedKey: j.work.Shared.Key()})
		}
		return
	}
	for _, u := range j.units {
		last := u.last
		switch r.statusOf(u) {
		case Failed:
			last.Failed = true
		case Passed, Cached:
			last = store.Last{PassedKey: u.key(), Seconds: last.Seconds}
			if pass := r.passOf(u); pass != nil {
				last.Seconds = pass.Seconds
			}
		}
		rec.store.SetLast(j.Name, u.Name, last)
	}
}

// factsOutsideTree is all that a job's passes depend on and a tree's id does not fix.
func (rec *recorder) factsOutsideTree(j *job, r *result) marker.Manifest {
	found := map[marker.Fact]bool{}
	add := func(manifest marker.Manifest) {
		for _, fact := range manifest {
			if !fact.Kind.OfTree() {
				found[fact] = true
			}
			if fact.Kind == marker.Need {
				for _, inherited := range rec.machineFacts[rec.plan.job(fact.Name)] {
					found[inherited] = true
				}
			}
		}
	}
	add(j.work.Shared)
	var previous marker.Manifest
	for _, u := range j.units {
		add(u.inputs())
		if pass := r.passOf(u); pass != nil && !sameSlice(pass.Seen, previous) {
			add(pass.Seen)
			previous = pass.Seen
		}
	}
	delete(found, machine.PlatformFact())
	return marker.Manifest(slices.Collect(maps.Keys(found))).Sorted()
}

// finish writes the marker of a run that passed, tidies up after any, and returns its notes.
func (rec *recorder) finish(ctx context.Context, results map[*job]*result) []string {
	if ctx.Err() != nil {
		return nil
	}
	failed := slices.ContainsFunc(rec.plan.asked(), func(j *job) bool { return !results[j].succeeded(j) })
	if !failed {
		rec.writeMarker(ctx, results)
	}
	docsNote := rec.tree.classifier(rec.facts.config).RememberRead(ctx, seenIn(rec.plan, results))
	rec.tree.prune()
	return append(rec.notes, docsNote, rec.tree.storeTrouble())
}

func (rec *recorder) writeMarker(ctx context.Context, results map[*job]*result) {
	if rec.tree.InCI {
		return
	}
	m := marker.Marker{
		Tree: rec.tree.ID, Time: time.Now(), Config: rec.facts.config.Source(),
		Facts: marker.Manifest{machine.PlatformFact()},
	}
	for _, name := range rec.plan.names {
		check := marker.Check{Name: name}
		j := rec.plan.job(name)
		facts, isSure := rec.machineFacts[j]
		switch {
		case j == nil || j.partial:
		case j.answered && !results[j].ran:
			if j.marker.Remote == nil {
				check, _ = j.marker.Passed(name)
			}
		case isSure:
			check.Passed = true
			check.Facts = rec.facts.machine.Compact(ctx, facts)
		}
		m.Checks = append(m.Checks, check)
	}
	rec.tree.Markers().Mark(m)
}

// storeTrouble says that something could not be stored, or returns "".
func (e *Engine) storeTrouble() string {
	err := e.Cache.TakeErr()
	if err == nil {
		return ""
	}
	return fmt.Sprintf("the results could not be stored, so the checks will run again (%v): "+
		"make %s writable, or free some space", err, e.Cache.Dir())
}
