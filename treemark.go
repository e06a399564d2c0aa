// Package treemark runs a repository's checks from a Go program, such as a Mage
// file. The command is in cmd/treemark, and ready-made targets are in magefiles/targets.
package treemark

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/cli/action"
	"github.com/treemark/treemark/internal/engine"
)

// Options says which tree to judge, and how. The zero value judges the working
// tree of the current directory, and prints nothing.
type Options struct {
	// Dir is in the repository.
	Dir string
	// Staged judges what is staged, and Commit a revision.
	Staged bool
	Commit string
	// Only names the checks to run. What they need runs too.
	Only []string
	// Force trusts nothing that is stored.
	Force bool
	// Checks run beside those of treemark.toml. The hooks do not know them.
	Checks []checks.Check
	// Output takes the report.
	Output io.Writer
}

// A Failure is the error for checks that did not pass.
type Failure struct {
	// Checks names them.
	Checks []string

	verdict string
	code    int
}

// Error is the end of the report: the verdict, and what to do next.
func (f *Failure) Error() string { return f.verdict }

// ExitStatus is 1, or 2 if only a broken tool kept the checks from passing. Mage exits with it.
func (f *Failure) ExitStatus() int { return f.code }

// Verify runs the static checks. If they do not pass, the error is a [*Failure].
func Verify(ctx context.Context, options Options) error { return run(ctx, checks.Verify, options) }

// CI runs every check. If they do not pass, the error is a [*Failure].
func CI(ctx context.Context, options Options) error { return run(ctx, checks.CI, options) }

func run(ctx context.Context, tier checks.Tier, o Options) error {
	e, err := engine.Open(ctx, o.Dir)
	if err != nil {
		return err
	}
	check := action.Check{
		Which:   action.Which{Staged: o.Staged, Commit: o.Commit},
		Request: engine.Request{Tier: tier, Only: o.Only, Force: o.Force, Extra: o.Checks},
	}
	output := cmp.Or(o.Output, io.Discard)
	err = check.Run(ctx, action.Console{Engine: e, Stdout: output, Stderr: output})
	if failure, ok := errors.AsType[*action.Failure](err); ok {
		return &Failure{Checks: failure.Checks, verdict: failure.Error(), code: failure.Code}
	}
	return err
}
