package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/treemark/treemark/internal/cli/action"
)

func (a *app) watchCommand() *cobra.Command {
	var watch action.Watch
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Run every check whenever the working tree has changed",
		Long: "An edit stops the run that it has outdated, and what had passed stays passed.\n" +
			"By the time you commit, the tree has its marker. Ctrl-C ends it.",
		Example: "  treemark watch\n  treemark watch --only test",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().StringSliceVar(&watch.Only, "only", nil, "run only the check `NAME`, and what it needs")
	cmd.RunE = a.withConsole(func(ctx context.Context, console action.Console) error { return watch.Run(ctx, console) })
	return cmd
}
