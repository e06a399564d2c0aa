package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/marker"
)

// RecordRemote takes another machine's outcome of running a request on this
// tree, and records a marker if it is a pass of exactly what was asked.
func (t *Tree) RecordRemote(ctx context.Context, req Request, far *Outcome) error {
	if far.Tree != t.ID {
		return fmt.Errorf("it judged the tree %q, and %s was sent", far.Tree, git.Short(t.ID))
	}
	cfg, err := t.Config(ctx)
	if err != nil {
		return err
	}
	p, err := t.selectJobs(ctx, req, t.Machine())
	if err != nil {
		return err
	}
	statuses := map[string]Status{}
	for _, check := range far.Checks {
		statuses[check.Name] = check.Status
	}
	m := marker.Marker{Tree: t.ID, Time: time.Now(), Config: cfg.Source(), Remote: far.Remote}
	for _, name := range p.names {
		passed := statuses[name] == Passed || statuses[name] == Cached
		if far.Passed && !passed && p.job(name) != nil {
			return fmt.Errorf("it reported a pass without the check %s", name)
		}
		if statuses[name] == Failed {
			t.Markers().Unmark(t.ID, name)
		}
		m.Checks = append(m.Checks, marker.Check{Name: name, Passed: passed && cfg.Checks[name].Cacheable()})
	}
	if far.Passed {
		t.Markers().Mark(m)
	}
	if note := t.storeTrouble(); note != "" {
		far.Notes = append(far.Notes, note)
	}
	return nil
}
