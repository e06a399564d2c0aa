package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/engine/runlog"
	"github.com/treemark/treemark/internal/snapshot"
	"github.com/treemark/treemark/marker"
)

// An execution runs the jobs of one plan.
type execution struct {
	*workspace
	plan     *plan
	progress LiveProgress
	failFast bool
	log      *runlog.Run
	// ended is called for each job as that ends, so that an interrupt keeps the passes so far.
	ended func(context.Context, *job, *result)

	scheduler *scheduler
	// stop ends every job early.
	stop context.CancelFunc
	// slots has each job's result, which may be read once its channel is closed.
	slots map[*job]*slot
}

type slot struct {
	result *result
	done   chan struct{}
}

// run does what the plan says.
func (e *execution) run(ctx context.Context) map[*job]*result {
	ctx, e.stop = context.WithCancel(ctx)
	defer e.stop()
	e.scheduler = newScheduler()
	e.slots = map[*job]*slot{}
	p := e.plan
	var names []string
	for _, j := range p.jobs {
		names = append(names, j.Name)
		e.slots[j] = &slot{done: make(chan struct{})}
	}
	e.progress.Planned(names)
	for _, j := range p.jobs {
		if j.leftOut != "" {
			e.progress.Finished(summariseJob(p, j, nil))
		}
	}
	var all sync.WaitGroup
	var compiling *job
	for _, j := range p.asked() {
		if len(j.pending()) == 0 {
			e.end(ctx, j, &result{})
			continue
		}
		// Two go commands that start on the same cold packages both compile them.
		var after *job
		if e.compilesMost(j) {
			after = compiling
			if len(j.needs) == 0 {
				compiling = j
			}
		}
		all.Go(func() {
			if after != nil {
				<-e.slots[after].done
			}
			e.end(ctx, j, e.runJob(ctx, j))
		})
	}
	all.Wait()
	results := map[*job]*result{}
	for j, slot := range e.slots {
		results[j] = slot.result
	}
	return results
}

func (e *execution) end(ctx context.Context, j *job, r *result) {
	if r.err != nil && ctx.Err() != nil {
		r.stopped = true
	}
	e.conclude(ctx, j, r)
	e.ended(context.WithoutCancel(ctx), j, r)
	if ctx.Err() == nil {
		e.progress.Finished(summariseJob(e.plan, j, r))
	}
	if e.failFast && !r.succeeded(j) {
		e.stop()
	}
	e.slots[j].result = r
	close(e.slots[j].done)
}

func (e *execution) compilesMost(j *job) bool {
	pending := len(j.pending())
	return j.Compiles && (pending > len(j.units)/2 || pending > 4*int(e.scheduler.cores))
}

func (e *execution) runJob(ctx context.Context, j *job) *result {
	var needed marker.Manifest
	for _, need := range j.needs {
		<-e.slots[need].done
		r := e.slots[need].result
		if !r.succeeded(need) {
			return &result{blockedBy: need.Name}
		}
		if need.leftFiles(r) {
			needed = append(needed, need.asNeed())
		}
	}
	// Recording needs every key, so those that planning left are found meanwhile.
	var keying sync.WaitGroup
	defer keying.Wait()
	keying.Go(func() {
		for _, u := range j.units {
			u.keyed()
		}
	})
	x, attempt, err := e.placeFor(ctx, j)
	if err != nil {
		return &result{err: err}
	}
	log := e.log.Check(j.Name, x.snapshot.Dir)
	defer log.Close()
	x.log = log
	r := attempt(ctx, x, j.alone, needed)
	if r == nil || x.borrowing() {
		r = attempt(ctx, x, true, needed)
	}
	var outputs []string
	for _, failure := range r.failures {
		outputs = append(outputs, failure.Output)
	}
	log.AddMissing(outputs)
	return r
}

// An attemptFunc is [execution.attempt] or [execution.attemptInMemory].
type attemptFunc func(ctx context.Context, x *jobExec, alone bool, needed marker.Manifest) *result

// placeFor returns where a job runs, and how.
func (e *execution) placeFor(ctx context.Context, j *job) (*jobExec, attemptFunc, error) {
	if j.needsSnapshot() {
		x, err := e.execFor(ctx, j)
		return x, e.attempt, err
	}
	// Such a check names the user's own paths, and is given no way to run anything there.
	x := &jobExec{workspace: e.workspace, job: j, snapshot: &snapshot.Snapshot{Dir: e.userRepo.Root}}
	return x, e.attemptInMemory, nil
}

func (j *job) needsSnapshot() bool {
	return !j.NoSnapshot || j.settings.Setup != "" || j.settings.Teardown != ""
}

// attemptInMemory runs a job that reads the tree from git, so no other check can disturb it.
func (e *execution) attemptInMemory(ctx context.Context, x *jobExec, _ bool, needed marker.Manifest) *result {
	r, _ := e.runUnits(ctx, x)
	completePasses(x.job, r, false, needed)
	return r
}

// attempt runs a job's pending units. It returns nil if another check may have
// written in the snapshot meanwhile, so that the job must run again alone.
func (e *execution) attempt(ctx context.Context, x *jobExec, alone bool, needed marker.Manifest) *result {
	j := x.job
	leave, err := e.scheduler.enter(ctx, j, x.snapshot, alone)
	if err != nil {
		return &result{err: err}
	}
	defer leave()
	restore, err := x.isolate(ctx)
	if err != nil {
		return &result{err: err}
	}
	defer restore()
	r, timedOut := e.runUnits(ctx, x)

	// Even after an interrupt, the passes so far count if the tree is as it was.
	ctx = context.WithoutCancel(ctx)
	touched, err := x.Touched(ctx)
	if err != nil {
		return &result{err: err}
	}
	if touched {
		byAnother := e.scheduler.markTouched(j)
		switch {
		case r.stopped:
			clear(r.passes)
			r.err = context.Canceled
		case timedOut:
			clear(r.passes)
		case byAnother || j.ReadOnly && !alone:
			return nil
		default:
			r.wrote = true
			if err := x.settleChanges(ctx, r); err != nil {
				return &result{err: err}
			}
		}
	}
	leftFiles, err := x.collectLeftovers(ctx, r)
	if err != nil {
		return &result{err: err}
	}
	completePasses(j, r, leftFiles, slices.Concat(needed, r.usedByServices))
	return r
}

// resultFor returns a result that passes on what it is told. Once ctx has ended,
// a failure may be only the effect of that.
func (e *execution) resultFor(ctx context.Context, x *jobExec) *result {
	j := x.job
	r := newResult(ctx, x)
	if !j.byFile() {
		r.advanced = func() { e.progress.Advanced(j.Name) }
	}
	r.found = func(failure Failure) {
		if x.borrowing() {
			return // It will run again without the other check's files.
		}
		e.progress.Found(j.Name, failure)
		if !e.failFast {
			return
		}
		// If the snapshot was written to, the failure may be another check's doing.
		if touched, err := x.Touched(ctx); err == nil && !touched {
			e.stop()
		}
	}
	return r
}

// runUnits turns a timeout into a failure of the units that had not passed by then.
func (e *execution) runUnits(ctx context.Context, x *jobExec) (_ *result, timedOut bool) {
	j := x.job
	pending := j.pending()
	e.progress.Started(j.Name, len(pending))
	r := e.resultFor(ctx, x)
	limited, cancel := context.WithTimeout(ctx, j.settings.Limit())
	defer cancel()
	start := time.Now()
	var exec checks.Exec
	if j.needsSnapshot() {
		exec = x
	}
	r.err = x.withServices(limited, r, func() error { return j.work.Run(limited, exec, slices.Clone(pending), r) })
	r.ran = true
	r.seconds = time.Since(start).Seconds()
	if ctx.Err() != nil {
		r.markStopped()
		return r, false
	}
	if r.err == nil || limited.Err() == nil {
		return r, false
	}
	failure := checks.Failure{Remedy: fmt.Sprintf("fix the hang, or raise timeout under [checks.%s]", j.Name)}
	if stopped, ok := errors.AsType[*checks.Stopped](r.err); ok {
		failure.Dir = stopped.Dir
		failure.Output = stopped.Output
	}
	failure.Output += fmt.Sprintf("\ntimed out after %v\n", j.settings.Limit())
	failure.Units = slices.DeleteFunc(pending, func(u *checks.Unit) bool {
		_, passed := r.passes[u]
		return passed
	})
	failure.Seen = marker.Manifest{checks.WholeTree(x.facts)} // Nothing says what they used.
	r.err = nil
	r.Fail(failure)
	return r, true
}

// completePasses adds to each new pass what only the engine knows.
func completePasses(j *job, r *result, leftFiles bool, needed marker.Manifest) {
	now := time.Now()
	var given, completed marker.Manifest
	for _, u := range j.units {
		pass, passed := r.passes[u.Unit]
		if !passed {
			continue
		}
		if completed == nil || !sameSlice(pass.Seen, given) {
			given = pass.Seen
			completed = slices.Concat(given, needed).Sorted()
		}
		pass.Time = now
		pass.LeftFiles = leftFiles
		pass.Seen = completed
		r.passes[u.Unit] = pass
	}
}

// conclude has a check judge all its units together, if they have all passed.
func (e *execution) conclude(ctx context.Context, j *job, r *result) {
	if j.work == nil || j.work.Conclude == nil || j.answered || !r.succeeded(j) {
		return
	}
	if j.partial && j.focus != nil {
		return
	}
	passes := make([]marker.Pass, len(j.units))
	for i, u := range j.units {
		passes[i] = *r.passOf(u)
	}
	conclusion, err := j.work.Conclude(passes)
	if err != nil {
		r.err = err
		return
	}
	r.summary = conclusion.Summary
	if conclusion.Failure != "" {
		r.failures = append(r.failures, checks.Failure{Output: conclusion.Failure})
		r.located = append(r.located, Failure{Output: conclusion.Failure})
	}
	e.writeFiles(ctx, r, conclusion.Files)
}
