package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/agent/review"
	"github.com/treemark/treemark/internal/agent/unsaved"
	"github.com/treemark/treemark/internal/agent/worktree"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/sys"
)

func listWorktreesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "Show each worktree's branch, unsaved work, markers and reviews",
		Args:  cobra.NoArgs,
		RunE: withEngine(func(cmd *cobra.Command, e *engine.Engine, _ []string) error {
			if err := worktree.Reconnect(e.Repo); err != nil {
				return err
			}
			all, err := e.Repo.AllWorktrees(cmd.Context())
			if err != nil {
				return err
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 1, ' ', 0)
			for _, w := range all {
				if w == all[0] && git.DirOf(w.Path) == "" {
					continue // a bare repository
				}
				fmt.Fprintln(table, plaintext.QuoteIfUnsafe(w.Path))
				for _, row := range describeWorktree(cmd.Context(), all[0], w) {
					fmt.Fprintf(table, "  %s:\t%s\n", row.label, row.String())
				}
			}
			return table.Flush()
		}),
	}
}

// A worktreeRow is one thing about a worktree. A fault in one hides no other.
type worktreeRow struct {
	label, text string
	err         error
}

func (r worktreeRow) String() string {
	if r.err != nil {
		first, _, _ := strings.Cut(r.err.Error(), "\n")
		return "unknown: " + plaintext.StripControl(first)
	}
	return cmp.Or(r.text, "none")
}

func describeWorktree(ctx context.Context, main, w git.Worktree) []worktreeRow {
	rows := []worktreeRow{{label: "branch", text: w.Branch}}
	add := func(label string, answer func() (string, error)) {
		text, err := answer()
		rows = append(rows, worktreeRow{label, text, err})
	}
	if !sys.Exists(w.Path) {
		return append(rows, worktreeRow{label: "unsaved", err: errors.New("its directory has gone")})
	}
	add("unsaved", func() (string, error) {
		if w == main {
			return unsaved.Uncommitted(ctx, w.Path)
		}
		return worktree.Unsaved(ctx, main, w)
	})
	e, err := engine.Open(ctx, w.Path)
	if err != nil {
		return append(rows, worktreeRow{label: "markers", err: err})
	}
	add("markers", func() (string, error) { return markedTiers(ctx, e) })
	add("reviews", func() (string, error) { return requiredReviews(ctx, e) })
	return rows
}

// markedTiers names the tiers that the working tree has passed.
func markedTiers(ctx context.Context, e *engine.Engine) (string, error) {
	tree, err := e.ReadOnly().WorkingTree(ctx)
	if err != nil {
		return "", err
	}
	defer tree.Close()
	var passed []string
	for _, tier := range []checks.Tier{checks.Verify, checks.CI} {
		outcome, err := tree.Marked(ctx, engine.Request{Tier: tier, AcceptRemote: true})
		if err != nil {
			return "", err
		}
		if outcome.Passed && !outcome.Marked.IsZero() {
			passed = append(passed, string(tier))
		}
	}
	return strings.Join(passed, ", "), nil
}

// requiredReviews says where each review stands that a push of HEAD needs.
func requiredReviews(ctx context.Context, e *engine.Engine) (string, error) {
	reviews, err := review.Open(ctx, e, "", "HEAD")
	if errors.Is(err, review.ErrOff) {
		return "none needed", nil
	}
	if err != nil {
		return "", err
	}
	branch, err := reviews.Branch(ctx, "HEAD")
	if err != nil {
		return "", err
	}
	states, err := branch.States(branch.Required())
	var lines []string
	for _, state := range states {
		lines = append(lines, state.String())
	}
	return cmp.Or(strings.Join(lines, "; "), "none needed"), err
}
