package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/treemark/treemark/githooks"
	"github.com/treemark/treemark/internal/cli/action"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/plaintext"
)

func (a *app) installCommand() *cobra.Command {
	var hooksPath string
	cmd := &cobra.Command{
		Use:     "install",
		Short:   "Install the git hooks, keeping any that are there",
		Example: "  treemark install\n  treemark install --hooks-path .githooks   # for teams that commit their hooks",
		Args:    cobra.NoArgs,
		RunE: a.withConsole(func(ctx context.Context, console action.Console) error {
			return action.Install(ctx, console, githooks.InstallOptions{HooksPath: hooksPath})
		}),
	}
	cmd.Flags().StringVar(&hooksPath, "hooks-path", "", "write them into `DIR` of the working tree, and set core.hooksPath")
	return cmd
}

func (a *app) uninstallCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "uninstall",
		Short:   "Remove the git hooks, and restore those that were there",
		Example: "  treemark uninstall && treemark clean",
		Args:    cobra.NoArgs,
		RunE: a.withEngine(func(cmd *cobra.Command, e *engine.Engine, _ []string) error {
			removed, notes, err := githooks.Uninstall(cmd.Context(), e.Dir)
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Removed %s.\n", plaintext.Count(removed, "hook"))
			action.PrintNotes(cmd.OutOrStdout(), notes)
			return nil
		}),
	}
}

func (a *app) hookCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:       "hook NAME [ARGS]",
		Short:     "Run a git hook, as the installed shims do",
		Example:   `  treemark hook pre-push "$@"   # from another hook manager`,
		Args:      cobra.MinimumNArgs(1),
		ValidArgs: githooks.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.runHook(cmd.Context(), args, cmd.InOrStdin(), cmd.ErrOrStderr())
		},
	}
	cmd.Flags().SetInterspersed(false) // What follows the name is git's.
	return cmd
}

// runHook leaves standard output to git: programs read what `git push --porcelain` prints there.
func (a *app) runHook(ctx context.Context, args []string, stdin io.Reader, stderr io.Writer) error {
	call := a.layer.Hooks
	call.Name = args[0]
	call.Args = args[1:]
	call.Stdin = stdin
	call.Output = stderr
	return githooks.Run(ctx, call)
}
