package agent

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/treemark/treemark/internal/agent/review"
	"github.com/treemark/treemark/internal/cli/action"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/report/exit"
)

func reviewStatusCommand() *cobra.Command {
	var (
		whole    bool
		planFile string
	)
	cmd := &cobra.Command{
		Use:     "status [REV]",
		Short:   "Show the branch's commits by reviewers, and the open findings",
		Example: "  treemark review status --branch && git switch main && git merge --squash -",
		Args:    cobra.MaximumNArgs(1),
	}
	cmd.Flags().BoolVar(&whole, "branch", false,
		"exit with 1 unless every commit is reviewed, every request settled and the plan complete")
	cmd.Flags().StringVar(&planFile, "plan", "", "take the plan from `FILE`, given from the root")
	cmd.RunE = withReviews(func(cmd *cobra.Command, r *review.Reviews, args []string) (err error) {
		ctx := cmd.Context()
		branch, err := r.Branch(ctx, revisionIn(args))
		if err != nil {
			return err
		}
		name := revisionIn(args)
		if name == "HEAD" {
			if name, err = r.Engine.Repo.HeadBranch(ctx); err != nil {
				return err
			}
		}
		plan, err := branch.Plan(ctx, planFile, name)
		if err != nil {
			return err
		}
		out := bufio.NewWriter(cmd.OutOrStdout())
		remedies := slices.Concat(printReviewTable(out, branch), printOpenFindings(out, branch), printPlan(out, plan, whole))
		if whole && len(remedies) > 0 {
			fmt.Fprintln(out, "\nThe branch is not ready to merge.")
			printRemedies(out, remedies)
			err = exit.Code(exit.Failed)
		} else if whole {
			fmt.Fprintln(out, "\nThe branch is ready to merge.")
		}
		return cmp.Or(out.Flush(), err)
	})
	return cmd
}

// printReviewTable prints the commits, oldest first, and returns what to do about the reviews that they lack.
func printReviewTable(out io.Writer, branch *review.Branch) (remedies []string) {
	if len(branch.Commits) == 0 {
		fmt.Fprintf(out, "The default branch already has %s.\n", git.Short(branch.Tip.ID))
		return nil
	}
	names := branch.Config.ReviewerNames()
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "commit\tkind\t%s\tsubject\n", strings.Join(names, "\t"))
	var notes []string
	for _, commit := range slices.Backward(branch.Commits) {
		fmt.Fprintf(table, "%s\t%s\t", git.Short(commit.ID), commit.Kind)
		for _, name := range names {
			required, applies := branch.Applies(name, commit)
			s, result := review.State{Requirement: required}, required.Verdict().Result
			if applies && !result.Decided() && branch.Covered(name, commit) {
				fmt.Fprint(table, "covered\t")
				continue
			}
			if applies && !result.Decided() {
				s.Activity = branch.Activity(required)
				remedies = append(remedies, branch.Remedy(s))
			}
			if result == review.Skip || s.Failed() {
				notes = append(notes, s.String())
			}
			fmt.Fprint(table, statusCell(s, applies), "\t")
		}
		fmt.Fprintln(table, plaintext.QuoteIfUnsafe(commit.Subject))
	}
	_ = table.Flush() // The caller's own flush reports a failure.
	action.PrintNotes(out, notes)
	return remedies
}

func statusCell(s review.State, applies bool) string {
	switch result := s.Verdict().Result; {
	case s.Activity == review.Running:
		return "running"
	case s.Activity == review.Died && !result.Decided():
		return "died"
	case result != "":
		return string(result)
	case applies:
		return "missing"
	}
	return "-"
}

func printOpenFindings(out io.Writer, branch *review.Branch) (remedies []string) {
	if len(branch.Commits) == 0 {
		return nil
	}
	for _, name := range branch.Config.ReviewerNames() {
		for _, open := range slices.Backward(branch.Open(name, branch.Commits[0])) {
			fmt.Fprintf(out, "\nOpen findings of %s on %s:\n%s", name, git.Short(open.Commit),
				review.Indent(open.Report, "  "))
			remedies = append(remedies, "commit what "+name+" asks for, and have that commit reviewed")
		}
	}
	return remedies
}

func printPlan(out io.Writer, plan review.Plan, always bool) (remedies []string) {
	if plan.Path == "" {
		if always {
			fmt.Fprintln(out, "\nThe branch has no plan with Subject: lines. To name one, add --plan FILE.")
		}
		return nil
	}
	fmt.Fprintf(out, "\nThe plan %s calls for %s, and the branch has %d.\n",
		plaintext.QuoteIfUnsafe(plan.Path), plaintext.Count(len(plan.Subjects),
			"commit"), len(plan.Subjects)-len(plan.Missing))
	for _, subject := range plan.Missing {
		fmt.Fprintln(out, "  missing:", plaintext.QuoteIfUnsafe(subject))
		remedies = append(remedies, "make the commits that the plan calls for, or commit a corrected plan")
	}
	return remedies
}
