package engine

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/marker"
)

// A result is what came of one job. It is the job's [checks.Reporter] while that runs.
type result struct {
	// blockedBy names a check that it needs and that did not pass.
	blockedBy string
	// err means that a tool could not do its job, so the failures say nothing about the tree.
	err error
	// ran means that its units were run, which took so many seconds.
	ran     bool
	seconds float64
	// stopped means that the run was ended early, by an interrupt or by another failure.
	stopped bool
	// soFar is what its command had printed by then.
	soFar string
	// usedByServices is what the check's setup and teardown depend on.
	usedByServices marker.Manifest
	// wrote means that it wrote in the snapshot.
	wrote bool

	mu       sync.Mutex
	passes   map[*checks.Unit]marker.Pass
	failures []checks.Failure
	failed   map[*checks.Unit]bool
	started  map[*checks.Unit]bool
	// failedTests has all the tests of each unit that failed.
	failedTests map[*checks.Unit][]marker.Test

	exec *jobExec
	// isStopped reports whether the run has been ended early.
	isStopped func() bool
	advanced  func()
	found     func(Failure)

	// located is the failures in the user's terms.
	located []Failure
	summary string
	// written lists the files that were put in the user's tree.
	written []string
	notes   []string
}

func newResult(ctx context.Context, x *jobExec) *result {
	return &result{
		passes: map[*checks.Unit]marker.Pass{}, failed: map[*checks.Unit]bool{}, started: map[*checks.Unit]bool{},
		failedTests: map[*checks.Unit][]marker.Test{},
		exec:        x, isStopped: func() bool { return ctx.Err() != nil }, advanced: func() {}, found: func(Failure) {},
	}
}

func (r *result) Start(u *checks.Unit) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.started[u] = true
}

func (r *result) Unconfirmed(wanted *checks.Unit) *marker.Pass {
	units := r.exec.job.units
	return units[slices.IndexFunc(units, func(u unit) bool { return u.Unit == wanted })].unconfirmed
}

func (r *result) Log(output io.Reader) {
	// The lock keeps the outputs of two units apart.
	r.mu.Lock()
	defer r.mu.Unlock()
	_, _ = io.Copy(r.exec.log, output)
}

func (r *result) Pass(u *checks.Unit, pass marker.Pass) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.failed[u] {
		r.passes[u] = pass
		r.advanced()
	}
}

func (r *result) Fail(failure checks.Failure) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, u := range failure.Units {
		delete(r.passes, u)
	}
	if r.isStopped() {
		return // Stopping a command makes it fail.
	}
	for _, u := range failure.Units {
		r.failed[u] = true
		r.advanced()
	}
	located := r.exec.locate(failure)
	if len(failure.Units) == 1 && r.exec.job.Unit != "" {
		u := failure.Units[0]
		located.Unit = u.Name
		located.Path = r.exec.fromUser(u.Name)
		r.failedTests[u] = append(r.failedTests[u], failure.Tests...)
	}
	r.failures = append(r.failures, failure)
	r.located = append(r.located, located)
	r.found(located)
}

// markStopped notes that the run was ended early. The failures from before that stand.
func (r *result) markStopped() {
	if stopped, ok := errors.AsType[*checks.Stopped](r.err); ok && stopped.Output != "" {
		r.soFar = r.exec.locate(checks.Failure{Dir: stopped.Dir, Output: stopped.Output}).Output
	}
	r.stopped = true
	r.err = nil
	if len(r.failures) == 0 {
		r.err = context.Canceled
	}
}

// testsOf returns a unit's tests as they last ended, now or in its stored pass.
func (r *result) testsOf(u unit) []marker.Test {
	if r.statusOf(u) == Pending {
		return nil
	}
	if pass := r.passOf(u); pass != nil {
		return pass.Tests
	}
	if r == nil {
		return nil
	}
	return r.failedTests[u.Unit]
}

// unfinished names the units that were running when the job was stopped. If its
// check does not say when each starts, any that have no verdict may have been.
func (r *result) unfinished(j *job) (names []string) {
	if !r.ran || j.byFile() || j.Unit == "" {
		return nil
	}
	for _, u := range j.units {
		if r.statusOf(u) == Pending && (len(r.started) == 0 || r.started[u.Unit]) {
			names = append(names, u.Name)
		}
	}
	return names
}

// passOf returns the pass that holds for a unit, new or stored, or nil. A nil result has no new ones.
func (r *result) passOf(u unit) *marker.Pass {
	if r == nil {
		return u.stored
	}
	if pass, ok := r.passes[u.Unit]; ok {
		return &pass
	}
	if r.failed[u.Unit] {
		return nil
	}
	return u.stored
}

// statusOf says what became of a unit. A nil result means that nothing ran.
func (r *result) statusOf(u unit) Status {
	if r != nil {
		if _, passed := r.passes[u.Unit]; passed {
			return Passed
		}
		if r.failed[u.Unit] && (r.err == nil || r.stopped) {
			return Failed
		}
	}
	if u.runs {
		return Pending
	}
	return Cached
}

// succeeded reports whether the job has passed, now or before.
func (r *result) succeeded(j *job) bool {
	if r.blockedBy != "" || r.stopped || r.err != nil || len(r.failures) > 0 {
		return false
	}
	return !slices.ContainsFunc(j.units, func(u unit) bool { return r.statusOf(u) == Pending })
}

// seenIn returns all that the units of a plan's ci checks were seen to use, pass or fail.
func seenIn(p *plan, results map[*job]*result) (seen marker.Manifest) {
	for _, j := range p.jobs {
		if j.settings.Tier != checks.CI {
			continue // The checks of verify run for a change to docs anyway.
		}
		r := results[j]
		var previous marker.Manifest
		for _, u := range j.units {
			if pass := r.passOf(u); pass != nil && !sameSlice(pass.Seen, previous) {
				seen = append(seen, pass.Seen...)
				previous = pass.Seen
			}
		}
		if r != nil {
			for _, failure := range r.failures {
				seen = append(seen, failure.Seen...)
			}
		}
	}
	return seen
}

// sameSlice reports whether two manifests are one in memory, as those of the
// units of one command are. Comparing thousands of them by content would be slow.
func sameSlice(a, b marker.Manifest) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0])
}
