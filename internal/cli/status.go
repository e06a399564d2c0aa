package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/treemark/treemark/internal/cli/action"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/engine/runlog"
)

func (a *app) statusCommand() *cobra.Command {
	var status action.Status
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Say which tiers the working tree, the index and HEAD have passed",
		Example: "  treemark status\n  treemark status --flaky\n  treemark status --json",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().BoolVar(&status.Flaky, "flaky", false, "list the tests that have passed and failed on the same inputs")
	cmd.Flags().BoolVar(&status.JSON, "json", false, "print JSON")
	cmd.RunE = a.withEngine(func(cmd *cobra.Command, e *engine.Engine, _ []string) error {
		return status.Run(cmd.Context(), consoleOf(cmd, e))
	})
	return cmd
}

func (a *app) logCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "log [CHECK]",
		Short:   "Print the whole output of the last run, or of one check's",
		Example: "  treemark log | less\n  treemark log test",
		Args:    cobra.MaximumNArgs(1),
		RunE: a.withConsoleAndArgs(func(ctx context.Context, console action.Console, args []string) error {
			return action.Log{Checks: args}.Run(ctx, console)
		}),
	}
}

func (a *app) cleanCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "clean",
		Short:   "Remove this repository's markers, results and snapshots",
		Long:    "They are a cache. The hooks, review verdicts and agents' worktrees stay.",
		Example: "  treemark clean",
		Args:    cobra.NoArgs,
		RunE: a.withEngine(func(cmd *cobra.Command, e *engine.Engine, _ []string) error {
			if err := errors.Join(e.Clean(), runlog.Clear(e.Repo.GitDir)); err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), "Removed the markers, results and snapshots.")
			return nil
		}),
	}
}
