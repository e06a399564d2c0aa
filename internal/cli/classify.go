package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/treemark/treemark/internal/cli/action"
)

func (a *app) classifyCommand() *cobra.Command {
	var options action.Classify
	var stdin bool
	cmd := &cobra.Command{
		Use:   "classify",
		Short: "Say whether a change is code, docs, or in one of your classes",
		Long:  "Prints NAME=true or NAME=false for each class. The base defaults to the remote's default branch.",
		Example: `  treemark classify --base origin/main
  git diff --name-only --no-renames -z HEAD~3 | treemark classify --stdin -z --explain`,
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Base, "base", "", "classify the change since the merge base with `REV`")
	flags.StringVar(&options.Head, "head", "", "the change ends at `REV` (default: the working tree)")
	flags.BoolVar(&stdin, "stdin", false, "read the paths, from the root, one a line")
	flags.BoolVarP(&options.NUL, "null", "z", false, "with --stdin, paths end in NUL")
	flags.BoolVar(&options.Explain, "explain", false, "give each path's classes and the reason")
	flags.BoolVar(&options.JSON, "json", false, "print JSON")
	cmd.MarkFlagsMutuallyExclusive("base", "stdin")

	cmd.RunE = a.withConsole(func(ctx context.Context, console action.Console) error {
		if stdin {
			options.Paths = cmd.InOrStdin()
		} else if options.NUL {
			return errors.New("-z is for --stdin: add that, or drop -z")
		}
		return options.Run(ctx, console)
	})
	return cmd
}
