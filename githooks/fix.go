package githooks

import (
	"context"
	"io"
	"slices"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/report"
	"github.com/treemark/treemark/internal/report/exit"
)

// fixStaged applies the fixes of the checks that the staged tree fails, and reports whether that changed it.
func (h *hook) fixStaged(ctx context.Context, tree *engine.Tree) (fixed bool, err error) {
	failed, err := h.failedFixable(ctx, tree)
	if err != nil || len(failed) == 0 {
		return false, err
	}
	req := engine.FixRequest{Only: failed, Staged: true}
	if _, onlyPaths := h.Engine.Repo.CommitsOnlyPaths(); onlyPaths {
		if req.Paths, err = h.committedPaths(ctx, tree); err != nil || len(req.Paths) == 0 {
			return false, err
		}
	}
	printer := report.New(h.Output, h.Output)
	defer printer.Close()
	printer.Commands = h.commands()
	outcome, err := tree.ApplyFixes(ctx, req)
	if err != nil {
		return false, err
	}
	// What a fix found and could not mend, its check is about to say.
	outcome.Failed = slices.DeleteFunc(outcome.Failed, func(c *engine.CheckOutcome) bool { return c.Reason == "" })
	printer.Fixes(outcome, true)
	if len(outcome.Skipped) > 0 {
		return false, exit.Code(exit.Failed)
	}
	return len(outcome.Replaced) > 0, nil
}

// failedFixable runs the checks that have a fix and no marker, and names those that fail.
// It prints none of that, since what the fixes leave is judged afterwards.
func (h *hook) failedFixable(ctx context.Context, tree *engine.Tree) (failed []string, err error) {
	req := request(checks.Verify)
	marked, err := tree.Marked(ctx, req)
	if err != nil || marked.Passed {
		return nil, err
	}
	all, err := tree.Checks(ctx)
	if err != nil {
		return nil, err
	}
	for _, check := range all {
		unmarked := func(c *engine.CheckOutcome) bool { return c.Name == check.Name && c.Status == engine.Pending }
		if check.Fix != nil && slices.ContainsFunc(marked.Checks, unmarked) {
			req.Only = append(req.Only, check.Name)
		}
	}
	if len(req.Only) == 0 {
		return nil, nil
	}
	statusOnly := report.New(io.Discard, h.Output)
	defer statusOnly.Close()
	req.Progress = statusOnly
	outcome, err := tree.Run(ctx, req)
	if err != nil {
		return nil, err
	}
	for _, check := range outcome.Checks {
		if check.Status == engine.Failed && slices.Contains(req.Only, check.Name) {
			failed = append(failed, check.Name)
		}
	}
	return failed, nil
}

// committedPaths lists what a tree changes. Under `git commit PATH`, a fix must add no other file to that.
func (h *hook) committedPaths(ctx context.Context, tree *engine.Tree) (paths []string, err error) {
	head, err := h.Engine.Repo.HeadOrEmpty(ctx)
	if err != nil {
		return nil, err
	}
	changes, err := tree.Objects().Diff(ctx, head, tree.ID)
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	return paths, err
}
