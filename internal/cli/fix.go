package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/treemark/treemark/internal/cli/action"
)

func (a *app) fixCommand() *cobra.Command {
	var fix action.Fix
	cmd := &cobra.Command{
		Use:   "fix [PATHS]",
		Short: "Apply the formatters and each check's fix",
		Long: "Without --staged it stages nothing. A file that you edit meanwhile is left as you saved it,\n" +
			"and a fix that fails changes nothing.",
		Example: "  treemark fix\n  treemark fix --staged\n  treemark fix --only fmt parser/\n  treemark fix --undo",
	}
	flags := cmd.Flags()
	flags.BoolVar(&fix.Staged, "staged", false, "fix what is staged, and make the same change in your files")
	flags.StringSliceVar(&fix.Only, "only", nil, "apply only the fix of the check `NAME`")
	flags.BoolVar(&fix.Undo, "undo", false, "restore what the last fix replaced")
	cmd.RunE = a.withConsoleAndArgs(func(ctx context.Context, console action.Console, args []string) error {
		fix.Paths = args
		return fix.Run(ctx, console)
	})
	return cmd
}
