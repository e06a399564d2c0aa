package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/treemark/treemark/internal/cli/action"
)

func (a *app) fixCommand() *cobra.Command {
	var fix action.Fix
	cmd := &cobra.Command{
		Use:     "fix",
		Short:   "Apply the formatters and each check's fix to the working tree",
		Long:    "Stages nothing. A file that you edit meanwhile is left as you saved it, and a fix that fails changes nothing.",
		Example: "  treemark fix && git add -p\n  treemark fix --undo",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().BoolVar(&fix.Undo, "undo", false, "restore what the last fix replaced")
	cmd.RunE = a.withConsole(func(ctx context.Context, console action.Console) error { return fix.Run(ctx, console) })
	return cmd
}
