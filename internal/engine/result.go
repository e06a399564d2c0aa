package engine

import (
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
	// wrote means that it wrote in the snapshot.
	wrote bool

	mu       sync.Mutex
	passes   map[*checks.Unit]marker.Pass
	failures []checks.Failure
	failed   map[*checks.Unit]bool
	advanced func()

	// located is the failures in the user's terms.
	located []Failure
	summary string
	// written lists the files that were put in the user's tree.
	written []string
	notes   []string
}

func newResult(advanced func()) *result {
	return &result{passes: map[*checks.Unit]marker.Pass{}, failed: map[*checks.Unit]bool{}, advanced: advanced}
}

func (r *result) Start(*checks.Unit) {}

func (r *result) Log(io.Reader) {}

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
	r.failures = append(r.failures, failure)
	for _, u := range failure.Units {
		r.failed[u] = true
		delete(r.passes, u)
		r.advanced()
	}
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
		if r.failed[u.Unit] && r.err == nil {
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
	if r.blockedBy != "" || r.err != nil || len(r.failures) > 0 {
		return false
	}
	return !slices.ContainsFunc(j.units, func(u unit) bool { return r.statusOf(u) == Pending })
}

// seenIn returns all that a plan's units were seen to use, pass or fail.
func seenIn(p *plan, results map[*job]*result) (seen marker.Manifest) {
	for _, j := range p.jobs {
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
