package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/engine/edits"
	"github.com/treemark/treemark/internal/snapshot"
)

// A FixOutcome is what [Tree.Fix] did.
type FixOutcome struct {
	edits.Result
	// Failed holds the checks whose fix failed or could not run. Those changed nothing.
	Failed []*CheckOutcome
}

// A FixRequest says which fixes to apply, and to what.
type FixRequest struct {
	// Only, if set, names the checks whose fixes to run.
	Only []string
	// Paths, if set, lists the files and directories, from the root, that may change.
	Paths []string
	// Staged means that the tree is the staged one, and else it is the working tree.
	// The fixes then go into the index, and are merged into the working files.
	Staged bool

	// byFile runs only the fixes that work on one of Paths by file, and passes over one whose program is missing.
	byFile bool
}

// allows reports whether a file may change.
func (req FixRequest) allows(file string) bool {
	return req.Paths == nil || slices.ContainsFunc(req.Paths, func(path string) bool {
		return path == "." || path == file || strings.HasPrefix(file, path+"/")
	})
}

// Fix is a quick [Tree.ApplyFixes] for some files of the working tree. It runs
// only the fixes that work by file, and passes over one whose program is missing.
func (t *Tree) Fix(ctx context.Context, files []string) (*FixOutcome, error) {
	return t.ApplyFixes(ctx, FixRequest{Paths: files, byFile: true})
}

// ApplyFixes runs the checks' fixes in a snapshot that also has the ignored
// files that they could read. Package edits then brings the result over.
func (t *Tree) ApplyFixes(ctx context.Context, req FixRequest) (*FixOutcome, error) {
	w, err := t.newWorkspace(ctx, t.Machine(), false)
	if err != nil {
		return nil, err
	}
	defer w.close()
	jobs, err := t.fixers(ctx, req)
	if err != nil || len(jobs) == 0 {
		return &FixOutcome{}, err
	}
	if err := refuseRecursion(t.Repo, &plan{jobs: jobs}); err != nil {
		return nil, err
	}
	w.ignored = readByAny(jobs)
	snap, err := w.take(ctx)
	if err != nil {
		return nil, err
	}
	f := &fixing{workspace: w, snapshot: snap, req: req}
	if err := f.runAll(ctx, jobs); err != nil {
		return nil, err
	}
	changes, err := snap.Changes(ctx)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, change := range changes {
		if req.allows(change.Path) {
			paths = append(paths, change.Path)
		}
	}
	outcome := &FixOutcome{Failed: f.failed}
	if req.Staged {
		outcome.Result, err = edits.ApplyStaged(ctx, t.Repo, w.facts.listing, snap.Dir, paths)
	} else {
		outcome.Result, err = edits.Apply(ctx, t.Objects(), w.facts.listing, snap.Dir, paths)
	}
	return outcome, err
}

// fixers returns the checks whose fixes a request runs.
func (t *Tree) fixers(ctx context.Context, req FixRequest) (jobs []*job, err error) {
	cfg, err := t.Config(ctx)
	if err != nil {
		return nil, err
	}
	all, err := t.Checks(ctx)
	if err != nil {
		return nil, err
	}
	fixable := slices.DeleteFunc(all, func(check checks.Check) bool { return check.Fix == nil })
	for _, name := range req.Only {
		if names := namesOf(fixable); !slices.Contains(names, name) {
			return nil, fmt.Errorf("this tree has no fix for %q: give --only one of %s", name, strings.Join(names, ", "))
		}
	}
	for _, check := range fixable {
		named := len(req.Only) == 0 || slices.Contains(req.Only, check.Name)
		coversAny := check.Fix.Covers != nil && slices.ContainsFunc(req.Paths, check.Fix.Covers)
		if named && (!req.byFile || coversAny) {
			jobs = append(jobs, &job{Check: check, settings: cfg.Checks[check.Name]})
		}
	}
	return jobs, nil
}

// readByAny returns which ignored files the fixers could read, or nil for none.
func readByAny(jobs []*job) func(string) bool {
	readers := slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return j.Fix.Reads == nil })
	if len(readers) == 0 {
		return nil
	}
	return func(path string) bool {
		return slices.ContainsFunc(readers, func(j *job) bool { return j.Fix.Reads(path) })
	}
}

// A fixing is one run of the fixers in a snapshot.
type fixing struct {
	*workspace
	snapshot *snapshot.Snapshot
	req      FixRequest
	failed   []*CheckOutcome
}

// runAll leaves the snapshot with the changes of the fixers that succeeded.
// After one fails, it restores the snapshot and starts again without that one.
func (f *fixing) runAll(ctx context.Context, jobs []*job) error {
	for i, j := range jobs {
		keep, err := f.runOne(ctx, j)
		if err != nil {
			return err
		}
		if keep {
			continue
		}
		if err := f.snapshot.Restore(ctx); err != nil {
			return err
		}
		return f.runAll(ctx, slices.Delete(slices.Clone(jobs), i, i+1))
	}
	return nil
}

// runOne reports whether the fixer's changes may be kept.
func (f *fixing) runOne(ctx context.Context, j *job) (keep bool, err error) {
	x, err := f.execFor(ctx, j)
	if err != nil {
		return false, err
	}
	limited, cancel := context.WithTimeout(ctx, j.settings.Limit())
	defer cancel()
	r := newResult(ctx, x)
	err = j.Fix.Run(limited, &checks.Input{Settings: j.settings, Tree: f.facts}, x, f.req.allows, r)
	outcome := &CheckOutcome{Name: j.Name, Status: Failed}
	switch {
	case ctx.Err() != nil:
		return false, ctx.Err()
	case errors.Is(err, context.DeadlineExceeded):
		return false, fmt.Errorf("the fix of %s did not end, so nothing was changed: %w", j.Name, err)
	case f.req.byFile && errors.Is(err, checks.ErrMissingTool):
		return false, nil
	case err != nil:
		outcome.Status = Broken
		outcome.Reason = err.Error()
	case len(r.failures) == 0:
		return true, nil
	}
	for _, failure := range r.failures {
		failure.Remedy = ""
		outcome.Failures = append(outcome.Failures, x.locate(failure))
	}
	keep = err == nil && j.Fix.Careful
	if !keep && err == nil {
		outcome.Reason = "its fix failed, so it changed nothing"
	}
	f.failed = slices.DeleteFunc(f.failed, func(earlier *CheckOutcome) bool { return earlier.Name == j.Name })
	f.failed = append(f.failed, outcome)
	return keep, nil
}
