package action

import (
	"context"
	"fmt"

	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/engine/edits"
	"github.com/treemark/treemark/internal/report"
	"github.com/treemark/treemark/internal/report/exit"
)

// A Fix is `fix`.
type Fix struct {
	// Undo restores what the last fix replaced.
	Undo bool
}

// Run applies the fixes to the working tree.
func (f Fix) Run(ctx context.Context, console Console) error {
	if f.Undo {
		return undoFix(console)
	}
	e, out := console.Engine, console.Stdout
	printer := report.New(out, console.Stderr)
	defer printer.Close()
	tree, err := e.WorkingTree(ctx)
	if err != nil {
		return err
	}
	defer tree.Close()
	outcome, err := tree.Fix(ctx, nil)
	printer.Close()
	if outcome == nil {
		return err
	}
	for _, path := range outcome.Replaced {
		fmt.Fprintln(out, "fixed   ", e.FromUser(path))
	}
	for _, path := range outcome.Skipped {
		fmt.Fprintf(out, "kept     %s, which is not the file that was fixed: if you were editing it, run `treemark fix` again\n",
			e.FromUser(path))
	}
	printer.Checks(outcome.Failed)
	switch {
	case err != nil:
		return err
	case len(outcome.Failed)+len(outcome.Skipped) > 0:
		return exit.Code((&engine.Outcome{Checks: outcome.Failed}).ExitCode())
	case len(outcome.Replaced) == 0:
		fmt.Fprintln(out, "Nothing to fix.")
	}
	return nil
}

func undoFix(console Console) error {
	e, out := console.Engine, console.Stdout
	result, found, err := edits.Undo(e.Repo)
	for _, path := range result.Replaced {
		fmt.Fprintln(out, "restored", e.FromUser(path))
	}
	for _, path := range result.Skipped {
		fmt.Fprintf(out, "kept     %s, which was edited after the fix. What the fix replaced is in %s\n",
			e.FromUser(path), result.Copies[path])
	}
	switch {
	case err != nil:
		return err
	case len(result.Skipped) > 0:
		return exit.Code(exit.Failed)
	case !found:
		fmt.Fprintln(out, "There is no fix to undo.")
	}
	return nil
}
