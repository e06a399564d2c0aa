package agent

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/treemark/treemark/internal/agent/review"
	"github.com/treemark/treemark/internal/cli"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/report/exit"
)

// The exit codes that `review run` and `review wait` add.
const (
	exitChangesRequested = 3
	exitReviewerFailed   = 4
)

func reviewCommand() *cobra.Command {
	return cli.Group("review", "Have commits reviewed before they are pushed",
		reviewRunCommand(), reviewWaitCommand(), reviewStatusCommand(), reviewSkipCommand(), reviewPromptCommand(), reviewLogCommand())
}

func withReviews(run func(cmd *cobra.Command, r *review.Reviews, args []string) error) func(*cobra.Command, []string) error {
	return withEngine(func(cmd *cobra.Command, e *engine.Engine, args []string) error {
		// The commit in question may name reviewers too.
		revision := revisionIn(args)
		if flag := cmd.Flags().Lookup("commit"); flag != nil {
			revision = flag.Value.String()
		} else if cmd.Name() == "prompt" {
			revision = revisionIn(args[1:])
		}
		reviews, err := review.Open(cmd.Context(), e, "", revision)
		if err != nil {
			return err
		}
		return run(cmd, reviews, args)
	})
}

func revisionIn(args []string) string { return append(args, "HEAD")[0] }

func reviewRunCommand() *cobra.Command {
	var again, merge bool
	cmd := &cobra.Command{
		Use:   "run [REV]",
		Short: "Run the command reviewers that a commit needs, in parallel",
		Long:  "Exits with 0 if they approve, 3 if one requests changes, and 4 if one fails.",
		Args:  cobra.MaximumNArgs(1),
		RunE: withReviews(func(cmd *cobra.Command, r *review.Reviews, args []string) error {
			branch, err := r.Branch(cmd.Context(), revisionIn(args))
			if err != nil {
				return err
			}
			branch.ToDefault = merge
			if err := branch.Run(cmd.Context(), again); err != nil {
				return err
			}
			states, err := branch.States(branch.Required())
			if err != nil {
				return err
			}
			// Subagents are listed, but they are not this command's to run.
			if code := printStates(cmd, branch, states); code != exit.Failed {
				return exit.With(code)
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&again, "again", false, "also run those that have given their verdict")
	cmd.Flags().BoolVar(&merge, "merge", false, "review it as a commit for the default branch")
	return cmd
}

func reviewWaitCommand() *cobra.Command {
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "wait",
		Short: "Wait for the reviews of HEAD",
		Long:  "Exits with 0 if all approve, 3 if changes are requested, 4 if a reviewer failed or died, and 1 on timeout.",
		Args:  cobra.NoArgs,
		RunE: withReviews(func(cmd *cobra.Command, r *review.Reviews, _ []string) error {
			deadline := time.Now().Add(timeout)
			// A first short wait, so that nobody sits out the timeout for a review that was never started.
			branch, states, err := r.Wait(cmd.Context(), time.Now().Add(min(timeout, 2*time.Second)))
			if err == nil && !review.Settled(states) && time.Now().Before(deadline) {
				for _, s := range states {
					if s.Activity == review.Idle && s.Verdict().Result == "" {
						fmt.Fprintf(cmd.ErrOrStderr(), "Waiting, since %s. If nothing else starts it: %s\n", s,
							branch.Remedy(s))
					}
				}
				branch, states, err = r.Wait(cmd.Context(), deadline)
			}
			if err != nil {
				return err
			}
			code := printStates(cmd, branch, states)
			if code == exit.Failed {
				fmt.Fprintf(cmd.ErrOrStderr(), "treemark: timed out after %v\n", timeout)
			}
			return exit.With(code)
		}),
	}
	cmd.Flags().DurationVar(&timeout, "timeout", 20*time.Minute, "give up after this long")
	return cmd
}

// printStates prints each review, with its report unless it approves, and returns the exit code.
func printStates(cmd *cobra.Command, branch *review.Branch, states []review.State) int {
	const tooManyRequests = 5
	out := cmd.OutOrStdout()
	if len(states) == 0 {
		fmt.Fprintf(out, "No reviewer has anything to review in %s.\n", git.Short(branch.Tip.ID))
	}
	var requested, failed bool
	var remedies []string
	for _, s := range states {
		fmt.Fprintln(out, s)
		verdict := s.Verdict()
		if verdict.Result.Satisfies() {
			continue
		}
		fmt.Fprint(out, review.Indent(verdict.Report, "  "))
		requested, failed = requested || verdict.Result.Objects(), failed || s.Failed()
		if !verdict.Result.Objects() {
			remedies = append(remedies, branch.Remedy(s))
		}
	}
	if requested {
		if count := branch.Requests(cmd.Context()); count >= tooManyRequests {
			fmt.Fprintf(out, "Changes have been requested %d times on this branch. "+
				"Consider revisiting the plan before another fix.\n", count)
		}
		fmt.Fprintln(out, "Commit the changes, and have that commit reviewed.")
		return exitChangesRequested
	}
	printRemedies(out, remedies)
	switch {
	case failed:
		return exitReviewerFailed
	case len(remedies) > 0:
		return exit.Failed
	}
	return 0
}

func printRemedies(out io.Writer, remedies []string) {
	printed := map[string]bool{}
	for i, remedy := range remedies {
		if i == 0 {
			fmt.Fprintln(out, "Next:")
		}
		if !printed[remedy] {
			fmt.Fprintln(out, " ", remedy)
		}
		printed[remedy] = true
	}
}

func reviewSkipCommand() *cobra.Command {
	var revision string
	cmd := &cobra.Command{
		Use:     "skip NAME REASON",
		Short:   "Satisfy one reviewer for one commit, on the record",
		Long:    "The reason is shown when the commit is pushed.",
		Example: "  treemark review skip security 'the service is down, and this only renames a test'",
		Args:    cobra.MinimumNArgs(1),
		RunE: withReviews(func(cmd *cobra.Command, r *review.Reviews, args []string) error {
			commit, err := r.Engine.Repo.Commit(cmd.Context(), revision)
			if err == nil {
				err = r.Skip(cmd.Context(), commit.ID, args[0], strings.Join(args[1:], " "))
			}
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "Skipped %s for %s.\n", args[0], git.Short(commit.ID))
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&revision, "commit", "HEAD", "skip it for the commit `REV`")
	return cmd
}

func reviewPromptCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "prompt NAME [REV]",
		Short: "Print what a reviewer is given: its prompt and the change",
		Args:  cobra.RangeArgs(1, 2),
		RunE: withReviews(func(cmd *cobra.Command, r *review.Reviews, args []string) error {
			branch, err := r.Branch(cmd.Context(), revisionIn(args[1:]))
			if err != nil {
				return err
			}
			brief, err := branch.BriefFor(cmd.Context(), args[0])
			fmt.Fprint(cmd.OutOrStdout(), brief.Text)
			return err
		}),
	}
}

func reviewLogCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "log",
		Short: "Print every decision, including why a report earned no marker",
		Args:  cobra.NoArgs,
		RunE: withReviews(func(cmd *cobra.Command, r *review.Reviews, _ []string) error {
			text, err := os.ReadFile(r.LogFile())
			if os.IsNotExist(err) {
				text, err = []byte("Nothing has been reviewed yet.\n"), nil
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s", text)
			return err
		}),
	}
}
