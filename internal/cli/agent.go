package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/treemark/treemark/internal/agent"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/guard"
	"github.com/treemark/treemark/internal/worktree"
)

func agentCommands() []*cobra.Command {
	return []*cobra.Command{
		commandGroup("agent", "Guard rails for coding agents", agentHookCommand(), explainCommand()),
		commandGroup("worktree", "Give an agent's task a worktree of its own", createWorktreeCommand(), removeWorktreeCommand()),
		reviewCommand(),
	}
}

// commandGroup refuses a misspelt subcommand, for which cobra would print the help and exit with 0.
func commandGroup(name, short string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	group.AddCommand(commands...)
	return group
}

// exitWith turns an exit code into a command's result.
func exitWith(code int) error {
	if code == 0 {
		return nil
	}
	return exit(code)
}

func agentHookCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "hook",
		Short: "Answer the event of a coding agent that is on standard input",
		Long:  "Serves Claude Code, Codex CLI, Cursor, Gemini CLI and Copilot CLI. Exit code 2 is a refusal.",
		// Bad usage exits with 2, which here would refuse every tool and every stop.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(cmd *cobra.Command, _ []string) error {
			return exitWith(agent.Hook(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()))
		},
	}
}

func explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "explain 'COMMAND'",
		Short:   "Say whether the guard would let a command run here, and by which rule",
		Long:    "Runs nothing. Exits with 1 if the command would be refused.",
		Example: "  treemark agent explain 'cd api && git push origin +main'",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := os.Getwd()
			if err != nil {
				return err
			}
			out, verdict := cmd.OutOrStdout(), agent.JudgeCommand(cmd.Context(), guard.Request{Line: args[0], Dir: dir})
			if len(verdict.Findings) == 0 {
				fmt.Fprintln(out, "allow: no rule objects")
			}
			for _, finding := range verdict.Findings {
				fmt.Fprintf(out, "%s: %s\n", finding.Level, finding)
			}
			if printNotes(out, verdict.Notes); verdict.Blocked() {
				return exit(exitFailed)
			}
			return nil
		},
	}
}

func createWorktreeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "create NAME",
		Short:   "Make a worktree on the branch agent/NAME, and print its path",
		Example: `  cd "$(treemark worktree create fix-login)"`,
		Args:    cobra.ExactArgs(1),
		RunE: withEngine(func(cmd *cobra.Command, e *engine.Engine, args []string) error {
			path, err := worktree.Create(cmd.Context(), e.Repo, args[0])
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), path)
			}
			return err
		}),
	}
}

func removeWorktreeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME",
		Short: "Remove a worktree that has no uncommitted work",
		Long:  "NAME may also be the worktree's full path. Its agent/ branch goes too, unless that alone has some commit.",
		Args:  cobra.ExactArgs(1),
		RunE: withEngine(func(cmd *cobra.Command, e *engine.Engine, args []string) error {
			done, err := worktree.Remove(cmd.Context(), e.Repo, args[0])
			for _, line := range done {
				fmt.Fprintln(cmd.OutOrStdout(), line)
			}
			if len(done) > 0 {
				worktree.CloseSession(cmd.Context(), args[0])
			} else if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "There is no worktree %q.\n", args[0])
			}
			return err
		}),
	}
}
