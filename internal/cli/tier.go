package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/ci/remote"
	"github.com/treemark/treemark/internal/cli/action"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/report/exit"
)

func (a *app) tierCommand(tier checks.Tier) *cobra.Command {
	check := action.Check{Request: engine.Request{Tier: tier}}
	var farSide string
	cmd := &cobra.Command{
		Use:   string(tier),
		Short: "Run the static checks",
		Long: "Runs the checks in a clean copy of the working tree, so you can go on editing.\n" +
			"What has passed before with the same inputs does not run again.",
		Example: fmt.Sprintf("  treemark %s\n  treemark %[1]s --plan\n  treemark %[1]s --commit HEAD~1 --only vet", tier),
		Args:    cobra.NoArgs,
	}
	if tier == checks.CI {
		cmd.Short = "Run every check, tests included"
	}
	flags := cmd.Flags()
	flags.BoolVar(&check.Staged, "staged", false, "judge what is staged")
	flags.StringVar(&check.Commit, "commit", "", "judge the commit `REV`")
	flags.StringSliceVar(&check.Request.Only, "only", nil, "run only the check `NAME`, and what it needs")
	flags.BoolVar(&check.Plan, "plan", false, "say what would run and why, and run nothing")
	flags.StringSliceVar(&check.Request.Skip, "skip", nil, "leave out the check `NAME`, as "+engine.SkipVariable+" does")
	addRunFlags(cmd, &check)
	cmd.MarkFlagsMutuallyExclusive("staged", "commit")
	if tier == checks.CI {
		flags.StringVar(&farSide, "remote", "", "run on `HOST` over ssh, or in docker:NAME")
	}

	cmd.RunE = a.withConsole(func(ctx context.Context, console action.Console) error {
		if flags.Changed("commit") && check.Commit == "" {
			return errors.New("--commit is empty: give it a revision, such as HEAD")
		}
		if flags.Changed("remote") {
			check.Elsewhere = remote.On(farSide, check.Plan)
		}
		return printVerdict(check.Run(ctx, console), console, check.JSON)
	})
	return cmd
}

// addRunFlags adds the flags of every command that runs checks.
func addRunFlags(cmd *cobra.Command, check *action.Check) {
	flags := cmd.Flags()
	flags.BoolVar(&check.Request.Force, "force", false, "trust nothing stored, and report any pass that this contradicts")
	flags.BoolVar(&check.Request.FailFast, "fail-fast", false, "stop at the first failure")
	flags.BoolVar(&check.JSON, "json", false, "print the outcome as JSON")
	flags.StringVar(&check.JUnit, "junit", "", "write every check and test to `FILE` as JUnit XML")
	if check.Request.Tier == checks.CI {
		flags.BoolVar(&check.Slowest, "slowest", false, "list the slowest tests")
	}
}

// printVerdict prints the closing lines of a failed run, and leaves only its exit code.
func printVerdict(err error, console action.Console, asJSON bool) error {
	failure, ok := errors.AsType[*action.Failure](err)
	if !ok {
		return err
	}
	if !asJSON {
		fmt.Fprint(console.Stdout, failure.Verdict)
	}
	return exit.Code(failure.Code)
}

func (a *app) serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:    remote.ServeCommand,
		Short:  "Be the far side of `ci --remote`",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return remote.Serve(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
}
