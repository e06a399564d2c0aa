package hook

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/builtin"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/report"
)

// afterEdit formats the edited files. Nothing here is a fault: the edit is made, and `verify` has the last word.
func afterEdit(ctx context.Context, e *event) (r reply) {
	edits, _ := e.edits()
	// One fix for all the files of a worktree, so that one undo restores them all.
	var repos []*git.Repo
	paths := map[string][]string{}
	for _, edit := range edits {
		repo, path := place(edit.Path)
		if repo == nil || !e.inProject(repo) {
			continue
		}
		if paths[repo.Root] == nil {
			repos = append(repos, repo)
		}
		paths[repo.Root] = append(paths[repo.Root], path)
	}
	for _, repo := range repos {
		noteEdited(e, repo)
		r.forAgent = append(r.forAgent, format(ctx, repo, paths[repo.Root])...)
	}
	return r
}

// format returns what the agent should know of the result.
func format(ctx context.Context, repo *git.Repo, paths []string) (remarks []string) {
	if cfg, err := settings.OnDisk(repo.Root); err != nil || !cfg.Agent.Formats() || !hasFixer(cfg, paths) {
		return nil
	}
	tree, err := workingTree(ctx, repo.Root)
	if err != nil {
		return nil // such as in the middle of a merge
	}
	defer tree.Close()
	outcome, err := tree.Fix(ctx, paths)
	if err != nil {
		remarks = append(remarks, fmt.Sprintf("Treemark could not format %s: %v", plaintext.List(paths), err))
	}
	if outcome == nil {
		return remarks
	}
	if len(outcome.Replaced) > 0 {
		remarks = append(remarks, "Treemark has formatted "+plaintext.List(outcome.Replaced)+
			", so it differs from what was written. `treemark fix --undo` restores that.")
	}
	if len(outcome.Failed) > 0 {
		var failures strings.Builder
		printer := report.New(&failures, io.Discard)
		printer.Checks(outcome.Failed)
		printer.Close()
		remarks = append(remarks, "Treemark could not format "+plaintext.List(paths)+":\n"+excerpt(failures.String(),
			maxMessage))
	}
	return remarks
}

// hasFixer spares most other files the cost of naming the working tree.
func hasFixer(cfg *settings.Config, paths []string) bool {
	return slices.ContainsFunc(builtin.Enabled(cfg.Config), func(check checks.Check) bool {
		return check.Fix != nil && check.Fix.Covers != nil && slices.ContainsFunc(paths, check.Fix.Covers)
	})
}
