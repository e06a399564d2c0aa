package action

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/report"
	"github.com/treemark/treemark/internal/sys"
)

// A Test is `test`.
type Test struct {
	Check
	// Packages is as for go test, from where the user stands. None means all.
	Packages []string
	// Pattern is for go test's -run, and Flags is more of its flags.
	Pattern string
	Flags   []string
	Verbose bool
}

// Run returns a [*Failure] if the tests did not pass.
func (t Test) Run(ctx context.Context, console Console) error {
	printer := t.printerFor(console)
	defer printer.Close()
	printer.TestFlags = t.Flags
	tree, err := console.Engine.WorkingTree(ctx)
	if err != nil {
		return err
	}
	defer tree.Close()
	focus, err := t.focusIn(ctx, tree)
	if err != nil {
		return err
	}
	if t.Verbose || slices.ContainsFunc(t.Flags, asksForOutput) {
		focus.Verbose = printer
	}
	t.Request.Tier = checks.CI
	t.Request.Only = []string{report.TestCheck}
	t.Request.Focus = focus
	t.Request.WantTestsOf = report.TestCheck
	outcome, err := t.answer(ctx, tree, printer)
	if outcome != nil {
		outcome.Rerun = report.Commands{}.Test(t.Packages, t.Pattern, t.Flags)
	}
	if err == nil && outcome.Passed {
		t.noteIfNoneRan(outcome)
	}
	return t.report(console, printer, outcome, err)
}

func (t Test) focusIn(ctx context.Context, tree *engine.Tree) (*checks.Focus, error) {
	all, err := tree.Checks(ctx)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(all, func(check checks.Check) bool { return check.Name == report.TestCheck })
	if i < 0 {
		return nil, errors.New("there are no tests to run: the tree has no Go module, or [checks.test] is not enabled")
	}
	focus := &checks.Focus{Flags: withFilesIn(tree.Dir, t.Flags)}
	if t.Pattern != "" {
		focus.Flags = append([]string{"-run=" + t.Pattern}, focus.Flags...)
	}
	if all[i].Unit != "package" && (len(t.Packages)+len(focus.Flags) > 0 || t.Verbose) {
		return nil, errors.New("[checks.test] has a run line of its own, which takes no packages or flags: " +
			"run `treemark test` alone, or remove that line")
	}
	for _, pattern := range t.Packages {
		fromRoot, err := packageFromRoot(tree.Engine, pattern)
		if err != nil {
			return nil, err
		}
		focus.Packages = append(focus.Packages, fromRoot)
	}
	if slices.Contains(focus.Packages, "./...") {
		focus.Packages = nil
	}
	return focus, nil
}

// packageFromRoot turns a directory, which may end in "/...", into one from the root. It leaves an import path as it is.
func packageFromRoot(e *engine.Engine, pattern string) (string, error) {
	dir, below := strings.CutSuffix(filepath.ToSlash(pattern), "/...")
	first, _, _ := strings.Cut(dir, "/")
	isPath := first == "." || first == ".." || filepath.IsAbs(dir)
	if !isPath && !sys.Exists(filepath.Join(e.Dir, dir)) {
		return pattern, nil
	}
	fromRoot, err := pathFromRoot(e, dir)
	if err != nil {
		return "", err
	}
	if !sys.Exists(filepath.Join(e.Repo.Root, fromRoot)) {
		return "", fmt.Errorf("there is no directory %q: give packages from where you stand", dir)
	}
	if strings.HasSuffix(fromRoot, ".go") && !below && isFile(filepath.Join(e.Repo.Root, fromRoot)) {
		fromRoot = path.Dir(fromRoot)
	}
	if below {
		fromRoot += "/..."
	}
	return fromRoot, nil
}

// noteIfNoneRan keeps a mistyped pattern from looking like a pass.
func (t Test) noteIfNoneRan(outcome *engine.Outcome) {
	i := slices.IndexFunc(outcome.Checks, func(check *engine.CheckOutcome) bool { return check.Name == report.TestCheck })
	ranAny := slices.ContainsFunc(outcome.Checks[i].Units, func(unit engine.UnitOutcome) bool { return len(unit.Tests) > 0 })
	if t.Pattern != "" && !ranAny {
		outcome.Notes = append(outcome.Notes, fmt.Sprintf("no test matches %q, so none ran", t.Pattern))
	}
}
