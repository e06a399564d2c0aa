package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/treemark/treemark/internal/cli/action"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/policy/conventions"
)

func (a *app) rulesCommand() *cobra.Command {
	var (
		depth        int
		list, asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "rules",
		Short: "Score the working tree against the team's rules, by rule and by directory",
		Long: "A score is the share of files with no violation. Rules for added lines are scored on old lines too.\n" +
			"This is a report, and exits with 0 whatever it finds: `treemark verify` and the hooks enforce the rules.",
		Example: "  treemark rules\n  treemark rules --list --depth 3",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().IntVar(&depth, "depth", 2, "count directories `N` levels down")
	cmd.Flags().BoolVar(&list, "list", false, "print each violation too")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.RunE = a.withEngine(func(cmd *cobra.Command, e *engine.Engine, _ []string) error {
		if depth < 1 {
			return errors.New("--depth must be 1 or more")
		}
		ctx := cmd.Context()
		e = e.ReadOnly()
		tree, err := e.WorkingTree(ctx)
		if err != nil {
			return err
		}
		defer tree.Close()
		cfg, err := tree.Config(ctx)
		if err != nil {
			return err
		}
		listing, err := tree.Listing(ctx)
		if err != nil {
			return err
		}
		rules := conventions.Compile(cfg, config.WholeFiles, config.AddedLines)
		report, err := rules.Score(ctx, tree.Objects(), listing, depth)
		if err != nil {
			return err
		}
		if asJSON {
			return action.PrintJSON(cmd.OutOrStdout(), report)
		}
		out := bufio.NewWriter(cmd.OutOrStdout())
		if list {
			for _, violation := range report.Violations {
				violation.Path = e.FromUser(violation.Path)
				fmt.Fprintln(out, violation)
			}
		}
		return errors.Join(printScores(out, report), out.Flush())
	})
	return cmd
}

func printScores(out io.Writer, report *conventions.Report) error {
	if len(report.Rules) == 0 {
		fmt.Fprintf(out, "There are no rules. To start, add the line [rules.%s] to %s.\n",
			config.DebugLeftovers, config.FileName)
		return nil
	}
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	row := func(t conventions.Tally, more string) {
		fmt.Fprintf(table, "%s\t%.1f%%\t%d of %d\t%d\t%d%s\n",
			plaintext.QuoteIfUnsafe(t.Name), t.Score, t.Clean, t.Files, t.Violations, t.Excused, more)
	}
	const columns = "\tscore\tclean files\tviolations\texcused"
	fmt.Fprintln(table, "rule"+columns+"\tlevel")
	for _, tally := range report.Rules {
		level := "\t" + string(tally.Level)
		if tally.AddedOnly {
			level += ", on added lines"
		}
		row(tally, level)
	}
	fmt.Fprintln(table, "\ndirectory"+columns)
	for _, tally := range report.Directories {
		row(tally, "")
	}
	total := report.Total
	fmt.Fprintf(table, "\nScore %.1f%%: %s in %d of %s.\n", total.Score, plaintext.Count(total.Violations, "violation"),
		total.Files-total.Clean, plaintext.Count(total.Files, "file"))
	return table.Flush()
}
