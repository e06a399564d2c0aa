package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/cli/action"
	"github.com/treemark/treemark/internal/engine"
)

func (a *app) testCommand() *cobra.Command {
	var test action.Test
	test.Request.Tier = checks.CI
	cmd := &cobra.Command{
		Use:   "test [PACKAGES] [-- GO TEST FLAGS]",
		Short: "Run the tests of some packages, or of all",
		Long: "Packages are written as for go test, from where you stand. Without any, it runs all of the repository's.\n" +
			"A package that passes does not run again in `ci`. With --run or flags for go test, nothing is stored.",
		Example: "  treemark test ./parser/...\n  treemark test . --run TestParse -v\n  treemark test . -- -race -count=10",
	}
	cmd.Flags().StringVar(&test.Pattern, "run", "", "run only the tests that match `REGEXP`")
	cmd.Flags().BoolVarP(&test.Verbose, "verbose", "v", false, "run even what has passed, and print all that the tests do")
	addRunFlags(cmd, &test.Check)
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf("%w: write --run with two dashes, and put go test's other flags after --", err)
	})
	cmd.RunE = a.withEngine(func(cmd *cobra.Command, e *engine.Engine, args []string) error {
		test.Packages = args
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			test.Packages = args[:dash]
			test.Flags = args[dash:]
		}
		console := consoleOf(cmd, e)
		return printVerdict(test.Run(cmd.Context(), console), console, test.JSON)
	})
	return cmd
}
