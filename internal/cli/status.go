package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/treemark/treemark/internal/cli/action"
	"github.com/treemark/treemark/internal/engine"
)

func (a *app) statusCommand() *cobra.Command {
	var status action.Status
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Say which tiers the working tree, the index and HEAD have passed",
		Example: "  treemark status\n  treemark status --json",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().BoolVar(&status.JSON, "json", false, "print JSON")
	cmd.RunE = a.withConsole(func(ctx context.Context, console action.Console) error { return status.Run(ctx, console) })
	return cmd
}

func (a *app) cleanCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "clean",
		Short:   "Remove this repository's markers, results and snapshots",
		Long:    "They are a cache. The hooks, review verdicts and agents' worktrees stay.",
		Example: "  treemark clean",
		Args:    cobra.NoArgs,
		RunE: a.withEngine(func(cmd *cobra.Command, e *engine.Engine, _ []string) error {
			if err := e.Clean(); err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), "Removed the markers, results and snapshots.")
			return nil
		}),
	}
}
