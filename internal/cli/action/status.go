package action

import (
	"context"
	"fmt"
	"text/tabwriter"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/report"
)

// A Status is `status`.
type Status struct {
	// Flaky lists the tests that have both passed and failed on the same inputs.
	Flaky bool
	JSON  bool
}

// Run says which tiers the working tree, the index and HEAD have passed.
func (s Status) Run(ctx context.Context, console Console) error {
	e := console.Engine.ReadOnly()
	if s.Flaky {
		return s.listFlakes(console)
	}
	rows, err := statusRows(ctx, e)
	if err != nil {
		return err
	}
	if s.JSON {
		return PrintJSON(console.Stdout, rows)
	}
	table := tabwriter.NewWriter(console.Stdout, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		fmt.Fprintf(table, "%s\t%s\tverify: %s\tci: %s\n", row.Name, git.Short(row.Tree), row.cells[0], row.cells[1])
	}
	if e.InCI {
		PrintNotes(table, []string{"CI is set, so no marker is read"})
	}
	return table.Flush()
}

func (s Status) listFlakes(console Console) error {
	flakes := console.Engine.Flakes()
	if s.JSON {
		return PrintJSON(console.Stdout, flakes)
	}
	if len(flakes) == 0 {
		fmt.Fprintln(console.Stdout, "No test has both passed and failed on the same inputs.")
	}
	table := tabwriter.NewWriter(console.Stdout, 0, 0, 3, ' ', 0)
	for _, flake := range flakes {
		fmt.Fprintf(table, "%s\t%s\t%s, last %s\n", report.PackagePath(console.Engine.FromUser(flake.Unit)),
			plaintext.QuoteIfUnsafe(flake.Test), plaintext.Count(flake.Times, "time"), plaintext.Ago(flake.Last))
	}
	return table.Flush()
}

// A treeStatus is one row of `treemark status`.
type treeStatus struct {
	Name   string `json:"name"`
	Tree   string `json:"tree"`
	Verify bool   `json:"verify"`
	CI     bool   `json:"ci"`

	cells [2]string
}

func statusRows(ctx context.Context, e *engine.Engine) (rows []treeStatus, err error) {
	names := []string{"working tree", "index", "HEAD"}
	which := []Which{{}, {Staged: true}, {Commit: "HEAD"}}
	if head, err := e.Repo.Commits(ctx, "HEAD"); err != nil {
		return nil, err
	} else if head[0].ID == "" {
		names = names[:2]
	}
	for i, name := range names {
		tree, err := which[i].Resolve(ctx, e)
		if err != nil {
			return nil, err
		}
		row := treeStatus{Name: name, Tree: tree.ID}
		row.Verify, row.cells[0], err = tierStatus(ctx, tree, checks.Verify)
		if err == nil {
			row.CI, row.cells[1], err = tierStatus(ctx, tree, checks.CI)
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

func tierStatus(ctx context.Context, tree *engine.Tree, tier checks.Tier) (passed bool, text string, err error) {
	o, err := tree.Marked(ctx, engine.Request{Tier: tier, AcceptRemote: true})
	switch {
	case err != nil:
		return false, "", err
	case len(o.Checks) == 0:
		return true, "nothing to verify", nil
	case o.Passed:
		return true, "passed " + plaintext.Ago(o.Marked) + report.Where(o.Remote), nil
	default:
		return false, "not verified", nil
	}
}
