package engine

import (
	"context"

	"github.com/treemark/treemark/internal/engine/store"
	"github.com/treemark/treemark/marker"
)

// Flakes lists the tests that have both passed and failed on the same inputs, the most recent first.
func (e *Engine) Flakes() []store.Flake { return store.New(e.Cache).Flakes() }

// noteFlakes compares each test that ran with how it ended before on the same inputs.
func noteFlakes(ctx context.Context, facts *treeFacts, stored *store.Store, j *job, r *result) {
	if !r.ran || j.byFile() || r.err != nil {
		return
	}
	var flakes []store.Flake
	for _, u := range j.units {
		tests := r.testsOf(u)
		if len(tests) == 0 || r.statusOf(u) == Cached {
			continue
		}
		var earlier []marker.Test
		if u.stored != nil {
			earlier = u.stored.Tests
		} else if u.last.Failed {
			if failed, found := stored.FailedRun(j.Name, u.key()); found && facts.allHold(ctx, failed.Seen) {
				earlier = failed.Tests
			}
		}
		for _, name := range unsteady(earlier, tests) {
			flakes = append(flakes, store.Flake{Check: j.Name, Unit: u.Name, Test: name})
		}
	}
	stored.AddFlakes(flakes)
	keys := j.keysByUnit()
	for _, failure := range r.failures {
		if len(failure.Units) == 1 && len(failure.Tests) > 0 {
			run := store.FailedRun{Seen: append(failure.Seen.Sorted(), r.usedByServices...), Tests: failure.Tests}
			stored.SetFailedRun(j.Name, keys[failure.Units[0]], run)
		}
	}
}

// unsteady names the tests that passed only when retried, or that passed in one run and failed in the other.
func unsteady(earlier, now []marker.Test) (names []string) {
	before := map[string]marker.TestStatus{}
	for _, test := range earlier {
		before[test.Name] = test.Status
	}
	for _, test := range now {
		recovered := before[test.Name] == marker.TestFailed && test.Status == marker.TestPassed
		broke := before[test.Name] == marker.TestPassed && test.Status == marker.TestFailed
		if recovered || broke || test.Status == marker.TestFlaky {
			names = append(names, test.Name)
		}
	}
	return names
}

// allHold reports whether each fact is known to be true of this tree on this machine.
func (f *treeFacts) allHold(ctx context.Context, facts marker.Manifest) bool {
	for _, then := range facts {
		if now, err := f.fact(ctx, then.Ref()); err != nil || now != then {
			return false
		}
	}
	return true
}
