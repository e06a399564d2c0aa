package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/treemark/treemark/internal/engine/runlog"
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

// Run answers a request. An error means that no verdict could be reached. If
// that is because ctx ended, an outcome may come with it, and says how far the run got.
func (t *Tree) Run(ctx context.Context, req Request) (*Outcome, error) {
	start := time.Now()
	outcome, err := t.run(ctx, req)
	if err != nil {
		return nil, err
	}
	outcome.Seconds = time.Since(start).Seconds()
	if ctx.Err() != nil {
		outcome.Passed = false
	}
	return outcome, ctx.Err()
}

func (t *Tree) run(ctx context.Context, req Request) (*Outcome, error) {
	for {
		m := t.Machine()
		selected, err := t.selectJobs(ctx, req, m)
		if err != nil {
			return nil, err
		}
		if selected.isAnswered() && len(t.markers()) > 0 {
			return summarise(selected, nil, nil), nil
		}
		if err := refuseRecursion(t.Repo, selected); err != nil {
			return nil, err
		}
		held, busy := t.claim(selected)
		if busy == nil {
			defer held.releaseAll()
			return t.planAndExecute(ctx, selected, req, m, held)
		}
		liveProgress(req.Progress).Waiting(busy.Name)
		if err := t.awaitClaim(ctx, busy); err != nil {
			return nil, err
		}
		t.DropCaches() // The other run may have left a marker.
	}
}

func (t *Tree) planAndExecute(
	ctx context.Context, selected *plan, req Request, m *machine.Machine, held *claims,
) (*Outcome, error) {
	w, err := t.newWorkspace(ctx, m, req.Force)
	if err != nil {
		return nil, err
	}
	defer w.close()
	defer t.DropCaches()
	if slices.ContainsFunc(selected.asked(), func(j *job) bool { return j.mustRun != "" && j.needsSnapshot() }) {
		var taking sync.WaitGroup
		defer taking.Wait()
		taking.Go(func() { _, _ = w.take(ctx) }) // The job gets the same error.
	}
	stored := store.New(t.Cache)
	p, err := makePlan(ctx, selected, req, w, stored)
	if err != nil {
		return nil, err
	}
	recorder := newRecorder(t, p, w.facts, stored)
	e := &execution{
		workspace: w, plan: p, progress: liveProgress(req.Progress), failFast: req.FailFast,
		log: runlog.Start(t.Repo.GitDir, p.names),
		ended: func(ctx context.Context, j *job, r *result) {
			if !j.hasOwnFlags() {
				recorder.recordJob(ctx, j, r)
				noteFlakes(ctx, w.facts, stored, j, r)
			}
			held.release(j.Name)
		},
	}
	results := e.run(ctx)
	if slices.ContainsFunc(p.jobs, (*job).hasOwnFlags) {
		return summarise(p, results, nil), nil
	}
	notes := recorder.finish(ctx, results)
	return summarise(p, results, append(notes, t.inheritedFailures(ctx, p, results, m)...)), nil
}
