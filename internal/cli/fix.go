package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/report"
)

func fixCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "fix",
		Short:   "Apply the formatters and each check's fix to the working tree",
		Long:    "Stages nothing. A file that you edit meanwhile is left as you saved it.",
		Example: "  treemark fix && git add -p",
		Args:    cobra.NoArgs,
		RunE: withEngine(func(cmd *cobra.Command, e *engine.Engine, _ []string) error {
			out := cmd.OutOrStdout()
			printer := report.New(out, cmd.ErrOrStderr())
			defer printer.Close()
			tree, err := e.WorkingTree(cmd.Context())
			if err != nil {
				return err
			}
			defer tree.Close()
			outcome, err := tree.Fix(cmd.Context(), nil)
			if printer.Close(); outcome == nil {
				return err
			}
			for _, path := range outcome.Fixed {
				fmt.Fprintln(out, "fixed   ", e.FromUser(path))
			}
			for _, path := range outcome.Kept {
				fmt.Fprintf(out, "kept     %s, which is not the file that was fixed: if you were editing it, run `treemark fix` again\n", e.FromUser(path))
			}
			printer.Checks(outcome.Failed)
			switch {
			case err != nil:
				return err
			case len(outcome.Failed)+len(outcome.Kept) > 0:
				return exit((&engine.Outcome{Checks: outcome.Failed}).ExitCode())
			case len(outcome.Fixed) == 0:
				fmt.Fprintln(out, "Nothing to fix.")
			}
			return nil
		}),
	}
}
