// Package agent is the optional layer for coding agents: the command guard,
// worktrees and reviews. Only cmd/treemark imports it, and the core knows it
// only as a [cli.Layer].
package agent

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/treemark/treemark/githooks"
	"github.com/treemark/treemark/internal/agent/hook"
	"github.com/treemark/treemark/internal/agent/review"
	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/cli"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/report/exit"
	"github.com/treemark/treemark/internal/setup/adopt"
	"github.com/treemark/treemark/internal/setup/doctor"
)

// Layer returns what this layer adds to the treemark command.
func Layer() cli.Layer {
	return cli.Layer{
		Commands: commands,
		Direct:   direct,
		Hooks:    githooks.Call{ValidateConfig: settings.Validate, BeforePush: gatePush, AfterCommit: startReviews},
		Init:     initFlags,
		Doctor:   examine,
	}
}

func commands() []*cobra.Command {
	return []*cobra.Command{
		cli.Group("agent", "Guard rails for coding agents", agentHookCommand(), explainCommand()),
		cli.Group("worktree", "Give an agent's task a worktree of its own",
			createWorktreeCommand(), listWorktreesCommand(), removeWorktreeCommand()),
		reviewCommand(),
	}
}

// direct answers an agent's event, which comes before each of its commands.
func direct(ctx context.Context, args []string, streams cli.Streams) (bool, error) {
	if !slices.Equal(args, []string{"agent", "hook"}) {
		return false, nil
	}
	return true, exit.With(hook.Hook(ctx, streams.Stdin, streams.Stdout, streams.Stderr))
}

func initFlags(cmd *cobra.Command) func() ([]adopt.Step, error) {
	agents := cmd.Flags().Bool("agents", false, "add the hooks for coding agents")
	reviews := cmd.Flags().Bool("review", false, "with --agents, add the starter files for reviews")
	return func() (steps []adopt.Step, err error) {
		if *reviews && !*agents {
			return nil, errors.New("--review is part of the setup for agents: run `treemark init --agents --review`")
		}
		if *agents {
			steps = append(steps, hook.Install, hook.WriteGuidance)
		}
		if *reviews {
			steps = append(steps, review.WriteStarters)
		}
		return steps, nil
	}
}

func examine(_ context.Context, e *engine.Engine) []doctor.Finding {
	if when, fired := hook.LastFired(e.Repo); fired {
		return []doctor.Finding{{Topic: "agents", Text: "a hook last ran " + plaintext.Ago(when)}}
	}
	hostSettings, _ := os.ReadFile(filepath.Join(e.Repo.Root, ".claude", "settings.json"))
	if strings.Contains(string(hostSettings), "treemark") {
		return []doctor.Finding{{Topic: "agents", Text: "the hooks are set up, and none has run here yet"}}
	}
	return nil
}

// withEngine is a command's action that works on the repository where the user stands.
func withEngine(run func(*cobra.Command, *engine.Engine, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		e, err := engine.Open(cmd.Context(), ".")
		if err != nil {
			return err
		}
		return run(cmd, e, args)
	}
}
