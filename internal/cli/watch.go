package cli

import (
	"github.com/spf13/cobra"

	"github.com/treemark/treemark/internal/cli/action"
	"github.com/treemark/treemark/internal/engine"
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
	cmd.RunE = a.withEngine(func(cmd *cobra.Command, e *engine.Engine, _ []string) error {
		return watch.Run(cmd.Context(), consoleOf(cmd, e))
	})
	return cmd
}
