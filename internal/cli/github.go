package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/treemark/treemark/internal/ci/github"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/report"
	"github.com/treemark/treemark/internal/report/exit"
)

func (a *app) githubCommand() *cobra.Command {
	cmd := Group("github", "The three jobs of the GitHub Actions workflow",
		&cobra.Command{
			Use: "plan", Short: "Write the matrix and the classes for this event",
			Args: cobra.NoArgs, RunE: onRunner(a.githubPlan),
		},
		&cobra.Command{
			Use: "run JOB", Short: "Run one leg of the matrix",
			Args: cobra.ExactArgs(1), RunE: onRunner(a.githubRun),
		},
		&cobra.Command{
			Use: "gate", Short: "Pass only if every job in NEEDS succeeded, or was skipped as planned",
			Args: cobra.NoArgs, RunE: onRunner(a.githubGate),
		},
	)
	cmd.Example = "  treemark init --github   # writes the workflow that calls these"
	return cmd
}

// onRunner runs a job with workflow commands off, since its log holds tools'
// output and users' names. Only then does it write annotations.
func onRunner(job func(ctx context.Context, log io.Writer, args []string) (*engine.Outcome, error)) runE {
	return func(cmd *cobra.Command, args []string) error {
		// No marker from a laptop may count, wherever this runs.
		if err := os.Setenv("CI", "true"); err != nil {
			return err
		}
		log := cmd.OutOrStdout()
		resume := github.StopCommands(log)
		outcome, err := job(cmd.Context(), log, args)
		code := exit.Explain(err, log)
		resume()
		if err != nil {
			github.AnnotateError(log, err)
		}
		if outcome != nil {
			github.Annotate(log, outcome)
			code = max(code, outcome.ExitCode())
		}
		return exit.With(code)
	}
}

func (a *app) githubPlan(ctx context.Context, log io.Writer, _ []string) (*engine.Outcome, error) {
	e, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	e = e.ReadOnly()
	event := github.ReadEvent()
	plan, err := github.MakePlan(ctx, e, event)
	if err != nil {
		return nil, err
	}
	outputs, err := plan.Outputs()
	if err != nil {
		return nil, err
	}
	summary := plan.Summary()
	fmt.Fprint(log, summary, "\n", outputs)
	return nil, errors.Join(
		github.Append("GITHUB_OUTPUT", outputs),
		github.Append("GITHUB_STEP_SUMMARY", summary),
		plan.Enforce(ctx, event, log),
	)
}

func (a *app) githubRun(ctx context.Context, log io.Writer, args []string) (*engine.Outcome, error) {
	e, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	printer := report.New(log, io.Discard)
	outcome, err := github.RunLeg(ctx, e, github.ReadEvent(), args[0], printer)
	if outcome != nil {
		printer.Outcome(outcome)
	}
	return outcome, err
}

func (a *app) githubGate(ctx context.Context, log io.Writer, _ []string) (*engine.Outcome, error) {
	classes, err := a.jobClasses(ctx)
	if err != nil {
		return nil, err
	}
	lines, err := github.Gate(os.Getenv("NEEDS"), classes)
	fmt.Fprint(log, git.Terminate(lines, "\n"))
	return nil, err
}

// jobClasses is empty without a checkout. The gate then explains no skip of a user's job.
func (a *app) jobClasses(ctx context.Context) (map[string]string, error) {
	e, err := a.open(ctx)
	if errors.Is(err, git.ErrNoRepository) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	tree, err := e.WorkingTree(ctx)
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	cfg, err := tree.Config(ctx)
	if err != nil {
		return nil, err
	}
	return cfg.GitHub.Jobs, nil
}
