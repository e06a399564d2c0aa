package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/treemark/treemark/checks"
)

// A scheduler runs checks side by side in one snapshot.
//
// That is sound only while none of them writes to the tree. When one does,
// all that ran beside it saw a tree that is not the one being judged, so each
// runs again alone, and the history keeps the writer apart from then on.
type scheduler struct {
	*run
	cores int64
	free  *semaphore.Weighted

	mu sync.Mutex
	// running says of each running job whether a possible writer has run beside it.
	running map[*job]bool
	// touched means that the snapshot must be restored before another job starts.
	touched bool
}

func (r *run) execute(ctx context.Context) {
	cores := int64(runtime.GOMAXPROCS(0))
	s := &scheduler{run: r, cores: cores, free: semaphore.NewWeighted(cores), running: map[*job]bool{}}
	var names []string
	for _, check := range r.outcome.Checks {
		names = append(names, check.Name)
	}
	r.req.Progress.Planned(names)
	for _, check := range r.outcome.Checks {
		if check.Status == Skipped {
			r.req.Progress.Finished(check)
		}
	}
	var all sync.WaitGroup
	var compiling *job
	for _, j := range r.jobs {
		if j.work == nil || len(j.pending()) == 0 {
			r.complete(ctx, j)
			continue
		}
		// Two go commands that start on the same cold packages both compile them.
		after := compiling
		if pending := len(j.pending()); !j.work.Compiles || pending <= len(j.units)/2 && pending <= 4*int(cores) {
			after = nil
		} else if len(j.Needs) == 0 {
			compiling = j
		}
		all.Go(func() {
			if after != nil {
				<-after.done
			}
			s.runJob(ctx, j)
			r.complete(ctx, j)
		})
	}
	all.Wait()
}

func (s *scheduler) runJob(ctx context.Context, j *job) {
	for _, need := range s.needs(j) {
		if <-need.done; need.open() {
			j.outcome.Status, j.outcome.Reason = Skipped, "it needs "+need.Name+", which did not pass"
			return
		}
	}
	_, alone := s.history.Get(writerKey(j))
	again, err := s.attempt(ctx, j, alone)
	if again {
		_, err = s.attempt(ctx, j, true)
	}
	if err != nil {
		j.outcome.Status, j.outcome.Reason = Broken, err.Error()
	}
}

func writerKey(j *job) string { return "writer\n" + j.Name }

// attempt runs a job's pending units and records what came of it, unless the
// snapshot was written to by another check, when it asks to go again.
func (s *scheduler) attempt(ctx context.Context, j *job, alone bool) (again bool, err error) {
	runner, err := checks.NewRunner(ctx, s.source, j.Check)
	if err != nil {
		return false, err
	}
	leave, err := s.enter(ctx, j, alone)
	if err != nil {
		return false, err
	}
	defer leave()

	pending := j.pending()
	s.req.Progress.Started(j.Name, len(pending))
	runner.OnProgress = func() { s.req.Progress.Advanced(j.Name) }
	limited, cancel := context.WithTimeout(ctx, j.Limit())
	defer cancel()
	start := time.Now()
	runErr := j.work.Run(limited, runner, pending)
	j.outcome.Seconds += time.Since(start).Seconds()
	timedOut := runErr != nil && limited.Err() != nil

	touched, err := s.snapshot.Touched(ctx)
	if err = errors.Join(ctx.Err(), err); err != nil {
		return false, err
	}
	s.mu.Lock()
	s.touched = s.touched || touched
	accompanied := s.running[j]
	s.mu.Unlock()
	switch {
	case !touched:
		s.history.Delete(writerKey(j))
	case timedOut:
		clear(runner.Passes)
	case accompanied || j.ReadOnly && !alone:
		return true, nil
	default:
		s.history.Set(writerKey(j), "")
		if err := s.judgeWrites(ctx, runner, pending); err != nil {
			return false, err
		}
	}
	if timedOut {
		failure := checks.Failure{Remedy: fmt.Sprintf("fix the hang, or raise timeout under [checks.%s]", j.Name)}
		if stopped, ok := errors.AsType[*checks.Stopped](runErr); ok {
			failure.Dir, failure.Output = stopped.Dir, stopped.Output
		}
		failure.Output += fmt.Sprintf("\ntimed out after %v\n", j.Limit())
		failure.Units = slices.DeleteFunc(pending, func(u *checks.Unit) bool { _, passed := runner.Passes[u]; return passed })
		runner.Failures, runErr = append(runner.Failures, failure), nil
	}
	return false, errors.Join(s.record(ctx, j, runner, runErr == nil), runErr)
}

// judgeWrites fails a check that ran alone and left the tree different.
func (s *scheduler) judgeWrites(ctx context.Context, runner *checks.Runner, units []*checks.Unit) error {
	patch, err := s.snapshot.Patch(ctx)
	if err != nil || patch == "" {
		return err
	}
	clear(runner.Passes)
	failure := checks.Failure{Units: units, Output: "The check changed the tree. Commit this change, or have git ignore the new files:\n" + patch}
	switch check := runner.Check; {
	case check.Fix != "":
		failure.Remedy = checks.FixCommand
	case check.Run != "" && check.Files == nil:
		failure.Remedy = check.CommandLine()
	}
	runner.Failures = append(runner.Failures, failure)
	return nil
}

// enter waits for a core, or for all of them, and for a snapshot that holds the tree.
func (s *scheduler) enter(ctx context.Context, j *job, alone bool) (leave func(), err error) {
	share := int64(1)
	if alone {
		share = s.cores
	}
	for held := share; ; held = s.cores {
		if err := s.free.Acquire(ctx, held); err != nil {
			return nil, err
		}
		s.mu.Lock()
		if s.touched && held == s.cores {
			err = s.snapshot.Restore(ctx)
			s.touched = err != nil
		}
		ready := !s.touched
		if ready {
			s.running[j] = false
			for other := range s.running {
				if other != j {
					s.running[j] = s.running[j] || !other.ReadOnly
					s.running[other] = s.running[other] || !j.ReadOnly
				}
			}
		}
		s.mu.Unlock()
		if ready {
			s.free.Release(held - share)
			return func() {
				s.mu.Lock()
				delete(s.running, j)
				s.mu.Unlock()
				s.free.Release(share)
			}, nil
		}
		s.free.Release(held)
		if err != nil {
			return nil, err
		}
	}
}
