package cli

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/treemark/treemark/internal/commitrules"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/remote"
	"github.com/treemark/treemark/internal/report"
)

// treeFlags choose the tree to judge.
type treeFlags struct {
	staged bool
	commit string
}

func (f treeFlags) resolve(ctx context.Context, e *engine.Engine) (*engine.Tree, error) {
	switch {
	case f.staged:
		return e.StagedTree(ctx)
	case f.commit != "":
		return e.TreeAt(ctx, f.commit)
	default:
		return e.WorkingTree(ctx)
	}
}

func tierCommand(tier config.Tier) *cobra.Command {
	var (
		which        treeFlags
		plan, asJSON bool
		farSide      string
		req          = engine.Request{Tier: tier, WantProfile: true}
	)
	cmd := &cobra.Command{
		Use:   string(tier),
		Short: "Run the static checks",
		Long: "Runs the checks in a clean copy of the working tree, so you can go on editing.\n" +
			"What has passed before with the same inputs does not run again.",
		Example: "  treemark " + string(tier) + "\n  treemark " + string(tier) + " --plan\n  treemark " + string(tier) + " --commit HEAD~1 --only vet",
		Args:    cobra.NoArgs,
	}
	if tier == config.CI {
		cmd.Short = "Run every check, tests included"
	}
	flags := cmd.Flags()
	flags.BoolVar(&which.staged, "staged", false, "judge what is staged")
	flags.StringVar(&which.commit, "commit", "", "judge the commit `REV`")
	flags.BoolVar(&req.Force, "force", false, "trust nothing stored, and report any pass that this contradicts")
	flags.StringSliceVar(&req.Only, "only", nil, "run only the check `NAME`, and what it needs")
	flags.BoolVar(&plan, "plan", false, "say what would run and why, and run nothing")
	flags.BoolVar(&asJSON, "json", false, "print the outcome as JSON")
	cmd.MarkFlagsMutuallyExclusive("staged", "commit")
	if tier == config.CI {
		flags.StringVar(&farSide, "remote", "", "run on `HOST` over ssh, or in docker:NAME")
	}

	cmd.RunE = withEngine(func(cmd *cobra.Command, e *engine.Engine, _ []string) error {
		if flags.Changed("commit") && which.commit == "" {
			return errors.New("--commit is empty: give it a revision, such as HEAD")
		}
		if plan {
			req.Mode, e.Store.ReadOnly = engine.PlanOnly, true
		}
		lines := cmd.OutOrStdout()
		if asJSON {
			lines = io.Discard
		}
		printer := report.New(lines, cmd.ErrOrStderr())
		defer printer.Close()
		req.Progress = printer
		tree, err := which.resolve(cmd.Context(), e)
		if err != nil {
			return err
		}
		defer tree.Close()
		var outcome *engine.Outcome
		if flags.Changed("remote") {
			outcome, err = remote.Run(cmd.Context(), tree, req, farSide)
		} else {
			outcome, err = tree.Run(cmd.Context(), req)
		}
		if err != nil {
			return err
		}
		if plan {
			printer.Plan(outcome)
		} else {
			printer.Outcome(outcome)
		}
		if asJSON {
			err = printJSON(cmd.OutOrStdout(), outcome)
		}
		switch {
		case err != nil || plan:
			return err
		case outcome.Passed && which.commit == "":
			commitrules.ScanAhead(cmd.Context(), tree)
		}
		return exitWith(outcome.ExitCode())
	})
	return cmd
}

func serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:    remote.ServeCommand,
		Short:  "Be the far side of `ci --remote`",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return remote.Serve(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
}
