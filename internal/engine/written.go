package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/engine/edits"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/marker"
)

// settleChanges deals with what a job that ran alone wrote in the tree. Tests
// that the user gave a flag, such as -update or -fuzz, write for the user.
func (x *jobExec) settleChanges(ctx context.Context, r *result) error {
	isMoreThanFilter := func(flag string) bool { return !strings.HasPrefix(flag, "-run=") }
	if !x.job.hasOwnFlags() || !slices.ContainsFunc(x.job.focus.Flags, isMoreThanFilter) {
		return x.failIfChanged(ctx, r)
	}
	changes, err := x.snapshot.Changes(ctx)
	if err != nil {
		return err
	}
	var paths []string
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	applied, err := edits.Apply(ctx, x.facts.repo, x.facts.listing, x.snapshot.Dir, paths)
	if len(applied.Replaced) > 0 {
		r.notes = append(r.notes, "the tests wrote "+x.listForUser(applied.Replaced)+
			". To take that back, run: "+checks.FixCommand+" --undo")
	}
	if len(applied.Skipped) > 0 {
		r.notes = append(r.notes, "what the tests wrote to "+x.listForUser(applied.Skipped)+
			" was dropped, since you changed that meanwhile: run them again")
	}
	return err
}

func (x *jobExec) listForUser(paths []string) string {
	const shown = 5
	if len(paths) > shown {
		return plaintext.Count(len(paths), "file")
	}
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = x.fromUser(path)
	}
	return plaintext.List(names)
}

// failIfChanged fails a check that ran alone and left the tree different.
func (x *jobExec) failIfChanged(ctx context.Context, r *result) error {
	patch, err := x.snapshot.Patch(ctx)
	if err != nil || patch == "" {
		return err
	}
	failure := checks.Failure{
		Units:  x.job.pending(),
		Seen:   marker.Manifest{checks.WholeTree(x.facts)},
		Output: "The check changed the tree. Commit this change, or have git ignore the new files:\n" + patch,
	}
	switch settings := x.job.settings; {
	case settings.Fix != "":
		failure.Remedy = checks.FixCommand
	case settings.Run == "" || settings.Files != nil:
	case settings.WorkDir() == ".":
		failure.Remedy = strings.TrimSpace(settings.Run)
	default:
		failure.Remedy = "(cd " + shell.Quote(settings.Dir) + " && " + strings.TrimSpace(settings.Run) + ")"
	}
	r.Fail(failure)
	return nil
}
