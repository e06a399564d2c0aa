package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/host"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/marker"
)

// record takes in what a check's run came to. Sound is false if a tool broke,
// when its failures say nothing about the tree.
func (r *run) record(ctx context.Context, j *job, runner *checks.Runner, sound bool) error {
	leftFiles, err := r.collectLeftovers(ctx, j)
	if err != nil {
		return err
	}
	j.read = runner.Read
	var needed marker.Manifest
	for _, need := range r.needs(j) {
		if need.leavesFiles() {
			needed = append(needed, need.asNeed())
		}
	}
	byUnit := make(map[*checks.Unit]*unit, len(j.units))
	for _, u := range j.units {
		byUnit[u.Unit] = u
	}
	for _, failure := range runner.Failures {
		j.outcome.Failures = append(j.outcome.Failures, r.locate(failure))
		var suspects []*unit
		for _, u := range failure.Units {
			delete(runner.Passes, u)
			suspects = append(suspects, byUnit[u])
		}
		if sound {
			r.withdraw(j, suspects)
		}
	}
	var passed []*unit
	for _, u := range j.units {
		if pass, ok := runner.Passes[u.Unit]; ok {
			pass.Time, pass.LeftFiles, pass.Seen = r.Store.Now(), leftFiles, append(pass.Seen, needed...).Sorted()
			u.pass, u.status, passed = &pass, Passed, append(passed, u)
		}
	}
	for _, u := range runner.Excused {
		if byUnit[u].status == Passed {
			byUnit[u].status, byUnit[u].reason = Cached, byUnit[u].reason+"; but it links to a binary that has passed"
			j.outcome.Reused++
		}
	}
	j.outcome.Status, j.outcome.Reason = Passed, ""
	if len(runner.Failures) > 0 || len(j.pending()) > 0 {
		j.outcome.Status = Failed
	}

	// A tool that was replaced meanwhile may not be the one that the key names.
	tools := slices.DeleteFunc(r.machineFacts(j), func(f marker.Fact) bool { return f.Kind == marker.Carry })
	if j.unsure = !r.source.Host.Fresh().Holds(ctx, tools); j.unsure {
		r.note(fmt.Sprintf("a tool of %s changed while it ran, so its pass is not recorded", j.Name))
	} else if j.Cacheable() {
		r.storePasses(j, passed, len(needed) > 0)
	}
	return nil
}

// slowTest is the seconds from which a test is remembered by its binary too.
// That spares running it but not linking it, so a quicker one may as well run.
var slowTest = 0.5

func (r *run) storePasses(j *job, passed []*unit, dependsOnNeeds bool) {
	if j.work.PerFile && dependsOnNeeds {
		return // A file's entry has no room to say so.
	}
	for _, u := range passed {
		if j.work.PerFile {
			j.files.Set(u.key, strconv.FormatInt(u.pass.Time.Unix(), 10))
			continue
		}
		r.Store.AddPass(u.key, *u.pass)
		r.keepManifest(u.key, u.Inputs)
		if u.Setting != "" && u.pass.Binary != "" && u.pass.Note == "" && !j.leavesFiles() && u.pass.Seconds >= slowTest {
			r.Store.AddPass(u.Setting, *u.pass)
		}
	}
	if j.work.PerFile && len(passed) > 0 {
		shared := passed[0].Inputs[0]
		manifest, _ := r.source.Part(shared)
		r.keepManifest(shared.Value, manifest)
	}
}

// keepManifest keeps a manifest and its parts. Those of one that was already
// kept are there too.
func (r *run) keepManifest(key string, manifest marker.Manifest) {
	if _, done := r.kept.LoadOrStore(key, true); done || !r.Store.KeepManifest(key, manifest) {
		return
	}
	for _, fact := range manifest {
		if part, ok := r.source.Part(fact); ok {
			r.keepManifest(fact.Value, part)
		}
	}
}

// withdraw removes the passes that a failure of one of the suspects contradicts.
func (r *run) withdraw(j *job, suspects []*unit) {
	contradicted := len(suspects) > 0 && !slices.ContainsFunc(suspects, func(u *unit) bool { return u.pass == nil })
	if contradicted || j.covered != nil {
		what := j.Name
		if len(suspects) == 1 && suspects[0].Name != j.Name {
			what += " of " + shell.Plain(suspects[0].Name)
		}
		r.note(what + " failed, which contradicts a stored pass with the same inputs. It is flaky, or it has an undeclared input: " +
			"add that to inputs, env or tools under [checks." + j.Name + "]")
	}
	var hadPassed bool
	for _, u := range suspects {
		hadPassed = hadPassed || u.pass != nil
		switch {
		case u.pass == nil:
		case j.work.PerFile:
			j.files.Delete(u.key)
		default:
			r.Store.RemovePasses(u.key)
		}
		if u.Setting != "" {
			r.Store.RemovePasses(u.Setting)
		}
		u.pass, u.status = nil, Failed
	}
	if hadPassed && !InCI() {
		r.Store.UnmarkAll() // Other trees' markers may rest on those passes.
	}
}

// complete ends a job, whether it ran or not.
func (r *run) complete(ctx context.Context, j *job) {
	defer close(j.done)
	if ctx.Err() != nil {
		return
	}
	if j.work != nil {
		if !j.open() && j.work.Conclude != nil {
			r.conclude(ctx, j)
		}
		r.listUnits(j)
		r.remember(j)
	}
	if j.outcome.Status == Failed && !InCI() {
		r.Store.Unmark(r.ID, j.Name)
	}
	r.req.Progress.Finished(j.outcome)
}

func (r *run) conclude(ctx context.Context, j *job) {
	passes := make([]marker.Pass, len(j.units))
	for i, u := range j.units {
		passes[i] = *u.pass
	}
	conclusion, err := j.work.Conclude(passes)
	if err != nil {
		j.outcome.Status, j.outcome.Reason = Broken, err.Error()
		return
	}
	j.outcome.Reason = cmp.Or(conclusion.Summary, j.outcome.Reason)
	if conclusion.Failure != "" {
		j.outcome.Status, j.outcome.Failures = Failed, []Failure{{Output: conclusion.Failure}}
	}
	r.writeFiles(ctx, conclusion.Files)
}

// remember notes how each unit ended, for the order and the reasons of the next run.
func (r *run) remember(j *job) {
	for _, u := range j.units {
		switch key := historyKey(j, u); {
		case j.work.PerFile:
			if u.status == Passed {
				r.history.Set(key, u.Inputs[0].Value)
			}
		case u.status == Failed:
			last, _ := r.history.Get(key)
			r.history.Set(key, failedMark+strings.TrimPrefix(last, failedMark))
		case u.status != Pending:
			r.history.Set(key, u.key)
		}
	}
	if j.files != nil {
		j.files.Save()
	}
}

// machineFacts is all that a check's pass depends on outside the tree.
func (r *run) machineFacts(j *job) marker.Manifest {
	seen := map[marker.Fact]bool{}
	var facts marker.Manifest
	var add func(marker.Manifest)
	add = func(manifest marker.Manifest) {
		for _, fact := range manifest {
			switch {
			case fact.Kind == marker.Need && !seen[fact]:
				seen[fact] = true
				add(r.machineFacts(r.job(fact.Name)))
			case fact.Kind.OfMachine() && !seen[fact]:
				seen[fact], facts = true, append(facts, fact)
			}
		}
	}
	add(j.work.Basis)
	for _, u := range j.units {
		if add(u.Inputs); u.pass != nil {
			add(u.pass.Seen)
		}
	}
	basis := host.Basis()
	return slices.DeleteFunc(facts, func(fact marker.Fact) bool { return slices.Contains(basis, fact) }).Sorted()
}

// finish writes the marker of a run that passed, and tidies up after any.
func (r *run) finish() {
	r.history.Save()
	if r.outcome.Passed && !InCI() {
		m := marker.Marker{Tree: r.ID, Time: r.Store.Now(), Config: r.config.Source(), Facts: host.Basis()}
		for i, name := range r.names {
			check := marker.Check{Name: name}
			switch j := r.job(name); {
			case j == nil || !j.Cacheable() || j.unsure || r.sharded(j):
			case j.work != nil && (j.covered == nil || j.outcome.Status == Passed):
				check.Passed, check.Facts = true, r.machineFacts(j)
			case j.covered.Remote == nil:
				check = j.covered.Checks[i]
			}
			m.Checks = append(m.Checks, check)
		}
		r.Store.Mark(m)
	}
	r.prune()
	if err := r.Store.Err(); err != nil {
		r.note(r.unstored(err))
	}
}

func (e *Engine) unstored(err error) string {
	return fmt.Sprintf("the results could not be stored, so the checks will run again (%v): make %s writable, or free some space", err, e.Store.Dir())
}
