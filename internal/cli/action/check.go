package action

import (
	"context"
	"fmt"
	"io"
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
	JSON bool
	// Elsewhere, if set, answers the request on another machine.
	Elsewhere func(context.Context, *engine.Tree, engine.Request) (*engine.Outcome, error)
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
	lines := console.Stdout
	if c.JSON {
		lines = io.Discard
	}
	printer := report.New(lines, console.Stderr)
	defer printer.Close()
	e := console.Engine
	if c.Plan {
		e = e.ReadOnly()
	}
	tree, err := c.Resolve(ctx, e)
	if err != nil {
		return err
	}
	defer tree.Close()
	outcome, err := c.answer(ctx, tree, printer)
	if err != nil {
		return err
	}
	if c.JSON {
		printer.Close()
		if err := PrintJSON(console.Stdout, outcome); err != nil {
			return err
		}
	}
	if c.Plan {
		printer.Plan(outcome)
		return nil
	}
	printer.Details(outcome)
	if !outcome.Passed {
		return &Failure{Verdict: printer.Verdict(outcome), Checks: outcome.NotPassed(), Code: outcome.ExitCode()}
	}
	fmt.Fprint(lines, printer.Verdict(outcome))
	if c.Commit == "" {
		commitrules.ScanAhead(ctx, tree)
	}
	return nil
}

func (c Check) answer(ctx context.Context, tree *engine.Tree, progress engine.Progress) (*engine.Outcome, error) {
	req := c.Request
	req.Progress = progress
	req.WantProfile = true
	switch {
	case c.Elsewhere != nil:
		return c.Elsewhere(ctx, tree, req)
	case c.Plan:
		return tree.Preview(ctx, req)
	}
	return tree.Run(ctx, req)
}
