package agent

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/treemark/treemark/internal/agent/guard"
	"github.com/treemark/treemark/internal/agent/hook"
	"github.com/treemark/treemark/internal/cli/action"
	"github.com/treemark/treemark/internal/report/exit"
)

func agentHookCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "hook",
		Short: "Answer the event of a coding agent that is on standard input",
		Long:  "Serves Claude Code, Codex CLI, Cursor, Gemini CLI and Copilot CLI. Exit code 2 is a refusal.",
		// Bad usage exits with 2, which here would refuse every tool and every stop.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(cmd *cobra.Command, _ []string) error {
			return exit.With(hook.Hook(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()))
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
			out, verdict := cmd.OutOrStdout(), hook.JudgeCommand(cmd.Context(), guard.Request{Line: args[0], Dir: dir})
			if len(verdict.Findings) == 0 {
				fmt.Fprintln(out, "allow: no rule objects")
			}
			for _, finding := range verdict.Findings {
				fmt.Fprintf(out, "%s: %s\n", finding.Level, finding)
			}
			action.PrintNotes(out, verdict.Notes)
			if verdict.Blocked() {
				return exit.Code(exit.Failed)
			}
			return nil
		},
	}
}
