package action

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/engine/edits"
	"github.com/treemark/treemark/internal/report/exit"
)

// A Fix is `fix`.
type Fix struct {
	// Paths lists files and directories, from where the user stands. The default is the whole tree.
	Paths []string
	// Only names the checks whose fixes to run.
	Only []string
	// Staged fixes what is staged, and merges the same changes into the working files.
	Staged bool
	// Undo restores what the last fix replaced.
	Undo bool
}

// Run applies the fixes.
func (f Fix) Run(ctx context.Context, console Console) error {
	if f.Undo && (f.Staged || len(f.Paths)+len(f.Only) > 0) {
		return errors.New("--undo takes back the whole of the last fix: give it no paths and no other flags")
	}
	if f.Undo {
		return undoFix(ctx, console)
	}
	printer := console.printer(console.Stdout)
	defer printer.Close()
	tree, err := Which{Staged: f.Staged}.Resolve(ctx, console.Engine)
	if err != nil {
		return err
	}
	defer tree.Close()
	req := engine.FixRequest{Only: f.Only, Staged: f.Staged}
	if req.Paths, err = pathsIn(ctx, tree, f.Paths); err != nil {
		return err
	}
	outcome, err := tree.ApplyFixes(ctx, req)
	if outcome == nil {
		return err
	}
	printer.Fixes(outcome, f.Staged)
	switch {
	case err != nil:
		return err
	case len(outcome.Failed)+len(outcome.Skipped) > 0:
		return exit.Code((&engine.Outcome{Checks: outcome.Failed}).ExitCode())
	case len(outcome.Replaced) == 0:
		fmt.Fprintln(console.Stdout, "Nothing to fix.")
	}
	return nil
}

// pathsIn turns what the user typed into paths of the tree.
func pathsIn(ctx context.Context, tree *engine.Tree, typed []string) (paths []string, err error) {
	listing, err := tree.Listing(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range typed {
		path, err := pathFromRoot(tree.Engine, strings.TrimSuffix(name, "/..."))
		if err != nil {
			return nil, err
		}
		if _, found := listing.Find(path); !found {
			return nil, fmt.Errorf("%s has no %q: check the path, and that git does not ignore it", tree.Subject, name)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func undoFix(ctx context.Context, console Console) error {
	e, out := console.Engine, console.Stdout
	result, found, err := edits.Undo(ctx, e.Repo)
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
