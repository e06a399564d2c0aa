package cli

import (
	"context"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/report"
)

// A treeStatus is one row of `treemark status`.
type treeStatus struct {
	Name   string `json:"name"`
	Tree   string `json:"tree"`
	Verify bool   `json:"verify"`
	CI     bool   `json:"ci"`

	cells [2]string
}

func statusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Say which tiers the working tree, the index and HEAD have passed",
		Example: "  treemark status\n  treemark status --json",
		Args:    cobra.NoArgs,
		RunE: withEngine(func(cmd *cobra.Command, e *engine.Engine, _ []string) error {
			e.Store.ReadOnly = true
			rows, err := statusRows(cmd.Context(), e)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), rows)
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 3, ' ', 0)
			for _, row := range rows {
				fmt.Fprintf(table, "%s\t%s\tverify: %s\tci: %s\n", row.Name, git.Short(row.Tree), row.cells[0], row.cells[1])
			}
			if engine.InCI() {
				printNotes(table, []string{"CI is set, so no marker is read"})
			}
			return table.Flush()
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func statusRows(ctx context.Context, e *engine.Engine) (rows []treeStatus, err error) {
	names, which := []string{"working tree", "index", "HEAD"}, []treeFlags{{}, {staged: true}, {commit: "HEAD"}}
	if head, err := e.Repo.Commits(ctx, "HEAD"); err != nil {
		return nil, err
	} else if head[0].ID == "" {
		names = names[:2]
	}
	for i, name := range names {
		tree, err := which[i].resolve(ctx, e)
		if err != nil {
			return nil, err
		}
		row := treeStatus{Name: name, Tree: tree.ID}
		if row.Verify, row.cells[0], err = tierStatus(ctx, tree, config.Verify); err == nil {
			row.CI, row.cells[1], err = tierStatus(ctx, tree, config.CI)
		}
		tree.Close()
		// A fault in an older treemark.toml may be the very thing being corrected.
		if err != nil && i == 0 {
			return nil, err
		} else if err != nil {
			row.cells = [2]string{"not verified", "not verified (" + err.Error() + ")"}
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func tierStatus(ctx context.Context, tree *engine.Tree, tier config.Tier) (passed bool, text string, err error) {
	o, err := tree.Run(ctx, engine.Request{Tier: tier, Mode: engine.MarkersOnly, AcceptRemote: true})
	switch {
	case err != nil:
		return false, "", err
	case len(o.Checks) == 0:
		return true, "nothing to verify", nil
	case o.Passed:
		return true, "passed " + engine.Ago(o.Marked) + report.Where(o.Remote), nil
	default:
		return false, "not verified", nil
	}
}

func cleanCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "clean",
		Short:   "Remove this repository's markers, results and snapshots",
		Long:    "They are a cache. The hooks, review verdicts and agents' worktrees stay.",
		Example: "  treemark clean",
		Args:    cobra.NoArgs,
		RunE: withEngine(func(cmd *cobra.Command, e *engine.Engine, _ []string) error {
			if err := e.Clean(); err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), "Removed the markers, results and snapshots.")
			return nil
		}),
	}
}
