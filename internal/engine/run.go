package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/treemark/treemark/internal/engine/store"
	"github.com/treemark/treemark/internal/machine"
)

// Marked answers a request from markers alone. It runs and stores nothing.
func (t *Tree) Marked(ctx context.Context, req Request) (*Outcome, error) {
	selected, err := t.selectJobs(ctx, req, t.Machine())
	if err != nil {
		return nil, err
	}
	return summarise(selected, nil, nil), nil
}

// Preview says what a request would run, and why. It records no pass and no marker.
func (t *Tree) Preview(ctx context.Context, req Request) (*Outcome, error) {
	m := t.Machine()
	selected, err := t.selectJobs(ctx, req, m)
	if err != nil {
		return nil, err
	}
	w, err := t.newWorkspace(ctx, m, req.Force)
	if err != nil {
		return nil, err
	}
	defer w.close()
	selected.preview = true
	p, err := makePlan(ctx, selected, req, w, store.New(t.Cache))
	if err != nil {
		return nil, err
	}
	docsNote := t.classifier(w.facts.config).RememberRead(ctx, seenIn(p, nil))
	return summarise(p, nil, []string{docsNote}), nil
}

// Run answers a request. An error means that no verdict could be reached.
func (t *Tree) Run(ctx context.Context, req Request) (*Outcome, error) {
	start := time.Now()
	m := t.Machine()
	selected, err := t.selectJobs(ctx, req, m)
	if err != nil {
		return nil, err
	}
	var outcome *Outcome
	if selected.isAnswered() && len(t.markers()) > 0 {
		outcome = summarise(selected, nil, nil)
	} else if outcome, err = t.planAndExecute(ctx, selected, req, m); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	outcome.Seconds = time.Since(start).Seconds()
	return outcome, nil
}

func (t *Tree) planAndExecute(ctx context.Context, selected *plan, req Request, m *machine.Machine) (*Outcome, error) {
	if err := refuseRecursion(t.Repo, selected); err != nil {
		return nil, err
	}
	w, err := t.newWorkspace(ctx, m, req.Force)
	if err != nil {
		return nil, err
	}
	defer w.close()
	defer t.DropCaches()
	stored := store.New(t.Cache)
	p, err := makePlan(ctx, selected, req, w, stored)
	if err != nil {
		return nil, err
	}
	recorder := newRecorder(t, p, w.facts, stored)
	results := execute(ctx, p, w, cmp.Or[Progress](req.Progress, silent{}), recorder.recordJob)
	return summarise(p, results, recorder.finish(ctx, results)), nil
}
