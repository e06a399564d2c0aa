package action

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/policy/commitrules"
	"github.com/treemark/treemark/internal/report"
)

// A Check is `verify` or `ci`.
type Check struct {
	Which
	Request engine.Request
	// Plan says what would run and why, and runs nothing.
	Plan bool
	Reports
	// Elsewhere, if set, answers the request on another machine.
	Elsewhere func(context.Context, *engine.Tree, engine.Request) (*engine.Outcome, error)
}

// Reports is what to report beside the usual lines.
type Reports struct {
	// JSON prints the outcome as JSON, in place of those.
	JSON bool
	// JUnit is a file to write every test's result to.
	JUnit string
	// Slowest lists the slowest tests.
	Slowest bool
}

// A Failure is a run of checks that did not pass. All but its verdict has been printed.
type Failure struct {
	// Verdict is the closing lines, which end with what to do next.
	Verdict string
	// Checks names those that failed, or could not run.
	Checks []string
	Code   int
}

func (f *Failure) Error() string { return strings.TrimSpace(f.Verdict) }

// Run returns a [*Failure] if the checks did not pass.
func (c Check) Run(ctx context.Context, console Console) error {
	if c.Plan && (c.JUnit != "" || c.Slowest) {
		return errors.New("--plan runs no test: drop it, or --junit and --slowest")
	}
	if c.Plan {
		console.Engine = console.Engine.ReadOnly()
	}
	printer := c.printerFor(console)
	defer printer.Close()
	tree, err := c.Resolve(ctx, console.Engine)
	if err != nil {
		return err
	}
	defer tree.Close()
	if err := requireChecks(ctx, tree, c.Request); err != nil {
		return err
	}
	outcome, err := c.answer(ctx, tree, printer)
	if err := c.report(console, printer, outcome, err); err != nil {
		return err
	}
	if c.Commit == "" && !c.Plan {
		commitrules.ScanAhead(ctx, tree)
	}
	return nil
}

// lines is where the lines for people go.
func (r Reports) lines(console Console) io.Writer {
	if r.JSON {
		return io.Discard
	}
	return console.Stdout
}

func (c Check) printerFor(console Console) *report.Printer {
	printer := console.printer(c.lines(console))
	if c.Elsewhere == nil && !console.Engine.InCI {
		printer.MaxLines = report.UsualLines
	}
	return printer
}

// requireChecks refuses to skip a check that the tree lacks, which is likely a typing mistake.
func requireChecks(ctx context.Context, tree *engine.Tree, req engine.Request) error {
	if len(req.Skip) == 0 {
		return nil
	}
	all, err := tree.Checks(ctx)
	if err != nil {
		return err
	}
	var names []string
	for _, check := range slices.Concat(all, req.Extra) {
		names = append(names, check.Name)
	}
	for _, name := range req.Skip {
		if !slices.Contains(names, name) {
			return fmt.Errorf("this tree has no check %q: give --skip one of %s", name, strings.Join(names, ", "))
		}
	}
	return nil
}

func (c Check) answer(ctx context.Context, tree *engine.Tree, progress engine.Progress) (*engine.Outcome, error) {
	req := c.Request
	req.Progress = progress
	req.WantProfile = true
	if req.Focus == nil {
		req.Skip = slices.Concat(req.Skip, engine.SkippedByEnvironment())
	}
	if c.Reports != (Reports{}) && !c.Plan {
		req.WantTestsOf = report.TestCheck
	}
	switch {
	case c.Elsewhere != nil:
		return c.Elsewhere(ctx, tree, req)
	case c.Plan:
		return tree.Preview(ctx, req)
	}
	return tree.Run(ctx, req)
}

// report prints what a run came to. After an interrupt there is both an outcome and an error.
func (c Check) report(console Console, printer *report.Printer, outcome *engine.Outcome, runErr error) error {
	if outcome == nil {
		return runErr
	}
	printer.Close()
	if c.JSON {
		if err := PrintJSON(console.Stdout, outcome); err != nil {
			return err
		}
	}
	if c.Plan {
		printer.Plan(outcome)
		return nil
	}
	printer.Checks(outcome.Checks)
	if c.Slowest {
		printer.Slowest(outcome)
	}
	printer.Details(outcome)
	if c.JUnit != "" {
		runErr = errors.Join(runErr, report.WriteJUnit(c.JUnit, outcome))
	}
	switch {
	case runErr != nil:
		return runErr
	case !outcome.Passed:
		return &Failure{Verdict: printer.Verdict(outcome), Checks: outcome.NotPassed(), Code: outcome.ExitCode()}
	}
	fmt.Fprint(c.lines(console), printer.Verdict(outcome))
	return nil
}
