package github

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/policy/commitrules"
)

// Enforce applies the rules that depend on the change and not on the tree:
// the pull request's title, the changelog, and the rules for added lines.
func (p *Plan) Enforce(ctx context.Context, event Event, log io.Writer) error {
	// Editing a merged pull request's text starts a run too, on the branch that it went into.
	if event.PullRequest.Merged {
		return nil
	}
	var title error
	if event.Name == "pull_request" && p.config.Commit.Conventional {
		if title = commitrules.LintSubject(event.PullRequest.Title); title != nil {
			title = fmt.Errorf("edit the pull request's title: %w", title)
		}
	}
	if p.base == "" {
		if event.Name == "pull_request" && mayRefuseChange(p.config) {
			// Running everything makes up for an unknown change, but not for these rules.
			return errors.Join(title, fmt.Errorf("the changelog and the added lines cannot be judged, since %s: "+
				"re-run the job, or rebase the branch", p.Change.Doubt))
		}
		return title
	}
	return errors.Join(title, commitrules.Changelog(p.config, p.Change), commitrules.AddedLines(ctx, p.tree, p.base, log))
}

func mayRefuseChange(cfg *config.Config) bool {
	blocks := func(r config.Rule) bool { return r.AddedOnly && r.Level != config.Warn }
	return cfg.Commit.Changelog != "" || slices.ContainsFunc(slices.Collect(maps.Values(cfg.Rules)), blocks)
}
