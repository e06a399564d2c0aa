package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/treemark/treemark/internal/agent"
	"github.com/treemark/treemark/internal/guard"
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
