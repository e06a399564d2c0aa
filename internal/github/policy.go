package github

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/treemark/treemark/internal/commitrules"
)

// Enforce applies the rules that depend on the change and not on the tree:
// the pull request's title, the changelog, and the rules for added lines.
func (p *Plan) Enforce(ctx context.Context, event Event, log io.Writer) error {
	var title error
	if event.Name == "pull_request" && p.config.Commit.Conventional {
		if title = commitrules.LintSubject(event.PullRequest.Title); title != nil {
			title = fmt.Errorf("edit the pull request's title: %w", title)
		}
	}
	if p.base == "" {
		return title
	}
	return errors.Join(title, commitrules.Changelog(p.config, p.Change), commitrules.AddedLines(ctx, p.tree, p.base, log))
}
