package agent

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/treemark/treemark/internal/agent/worktree"
	"github.com/treemark/treemark/internal/engine"
)

func createWorktreeCommand() *cobra.Command {
	var req worktree.Request
	cmd := &cobra.Command{
		Use:     "create [NAME]",
		Short:   "Make a worktree on the branch agent/NAME, and print its path",
		Long:    "It gets the ignored files that carry and .worktreeinclude name, and runs the setup line under [agent].",
		Example: `  cd "$(treemark worktree create fix-login)"`,
		Args:    cobra.MaximumNArgs(1),
		RunE: withEngine(func(cmd *cobra.Command, e *engine.Engine, args []string) error {
			req.Name = append(args, "")[0]
			req.Output = cmd.ErrOrStderr()
			path, err := worktree.Create(cmd.Context(), e.Repo, req)
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), path)
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&req.From, "from", "", "start the branch at `REV`, and not at HEAD")
	return cmd
}

func removeWorktreeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME",
		Short: "Remove a worktree that has no uncommitted work",
		Long:  "NAME may also be the worktree's full path. Its agent/ branch goes too, unless that alone has some commit.",
		Args:  cobra.ExactArgs(1),
		RunE: withEngine(func(cmd *cobra.Command, e *engine.Engine, args []string) error {
			path, done, err := worktree.Remove(cmd.Context(), e.Repo, args[0])
			for _, line := range done {
				fmt.Fprintln(cmd.OutOrStdout(), line)
			}
			if len(done) > 0 {
				worktree.CloseSession(cmd.Context(), path)
			} else if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "There is no worktree %q.\n", args[0])
			}
			return err
		}),
	}
}
