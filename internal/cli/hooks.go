package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/afero"
	"github.com/spf13/cobra"

	"github.com/treemark/treemark/githooks"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/scaffold"
)

func installCommand() *cobra.Command {
	var hooksPath string
	cmd := &cobra.Command{
		Use:     "install",
		Short:   "Install the git hooks, keeping any that are there",
		Example: "  treemark install\n  treemark install --hooks-path .githooks   # for teams that commit their hooks",
		Args:    cobra.NoArgs,
		RunE: withEngine(func(cmd *cobra.Command, e *engine.Engine, _ []string) error {
			editor := scaffold.NewEditor(afero.NewOsFs(), e.Repo.Root, false)
			dir, err := githooks.Install(cmd.Context(), e.Repo, editor, hooksPath)
			if err != nil {
				return err
			}
			if len(editor.Changes) == 0 {
				fmt.Fprintln(cmd.OutOrStdout(), "The hooks are already installed in", dir)
			} else {
				fmt.Fprintln(cmd.OutOrStdout(), "Installed the hooks in", dir)
			}
			printNotes(cmd.OutOrStdout(), editor.Notes)
			return nil
		}),
	}
	cmd.Flags().StringVar(&hooksPath, "hooks-path", "", "write them into `DIR` of the working tree, and set core.hooksPath")
	return cmd
}

func uninstallCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "uninstall",
		Short:   "Remove the git hooks, and restore those that were there",
		Example: "  treemark uninstall && treemark clean",
		Args:    cobra.NoArgs,
		RunE: withEngine(func(cmd *cobra.Command, e *engine.Engine, _ []string) error {
			removed, notes, err := githooks.Uninstall(cmd.Context(), e.Repo)
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Removed %s.\n", engine.Count(removed, "hook"))
			printNotes(cmd.OutOrStdout(), notes)
			return nil
		}),
	}
}

func hookCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:       "hook NAME [ARGS]",
		Short:     "Run a git hook, as the installed shims do",
		Example:   `  treemark hook pre-push "$@"   # from another hook manager`,
		Args:      cobra.MinimumNArgs(1),
		ValidArgs: githooks.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			return runHook(cmd.Context(), args, cmd.InOrStdin(), cmd.ErrOrStderr())
		},
	}
	cmd.Flags().SetInterspersed(false) // What follows the name is git's.
	return cmd
}

// runHook leaves standard output to git: programs read what `git push --porcelain` prints there.
func runHook(ctx context.Context, args []string, stdin io.Reader, stderr io.Writer) error {
	e, err := engine.Open(ctx, ".")
	if err != nil {
		return err
	}
	hook := githooks.Hook{Name: args[0], Args: args[1:], Engine: e, Stdin: stdin, Output: stderr, Extension: reviewHooks()}
	return hook.Run(ctx)
}
