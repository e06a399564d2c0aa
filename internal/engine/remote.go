package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/host"
	"github.com/treemark/treemark/marker"
)

// Adopt takes another machine's outcome for a request on this tree, and
// records a marker if it is a pass of exactly what was asked.
func (t *Tree) Adopt(ctx context.Context, req Request, far *Outcome) error {
	if far.Tree != t.ID {
		return fmt.Errorf("it judged the tree %q, and %s was sent", far.Tree, git.Short(t.ID))
	}
	r := t.newRun(req)
	if err := r.selectJobs(ctx, nil); err != nil {
		return err
	}
	m := marker.Marker{Tree: t.ID, Time: t.Store.Now(), Config: r.config.Source(), Facts: marker.Manifest{host.RulesFact()}, Remote: far.Remote}
	for _, name := range r.names {
		var status Status
		if i := slices.IndexFunc(far.Checks, func(c *CheckOutcome) bool { return c.Name == name }); i >= 0 {
			status = far.Checks[i].Status
		}
		passed := status == Passed || status == Cached
		if far.Passed && !passed && r.job(name) != nil {
			return fmt.Errorf("it reported a pass without the check %s", name)
		}
		if status == Failed && !InCI() {
			t.Store.Unmark(t.ID, name)
		}
		m.Checks = append(m.Checks, marker.Check{Name: name, Passed: passed && r.config.Checks[name].Cacheable()})
	}
	if far.Passed && req.Mode == RunChecks && !InCI() {
		t.Store.Mark(m)
	}
	if err := t.Store.Err(); err != nil {
		far.Notes = append(far.Notes, t.unstored(err))
	}
	return nil
}
