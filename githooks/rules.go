package githooks

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/policy/commitrules"
)

// scanSent starts a search of the commits that some of a push's updates send.
func (h *hook) scanSent(ctx context.Context, some, all []refUpdate) (_ *commitrules.Scan, err error) {
	remote := h.remote()
	// Git gives the URL twice for a push that names no remote.
	if len(h.Args) < 2 || h.Args[0] == h.Args[1] {
		if remote, err = h.Engine.Repo.RemoteNamed(ctx, remote); err != nil {
			return nil, err
		}
	}
	var tips, has []string
	for _, update := range some {
		tips = append(tips, update.object)
	}
	for _, update := range all {
		if update.Old != "" {
			has = append(has, update.Old)
		}
	}
	return commitrules.ScanSent(ctx, h.Engine.Repo, tips, has, remote), nil
}

// pushRules applies the commit rules to what a push sends. Each commit is held
// to the configuration of the tip that sends it. The scan of all the tips,
// which is under way, serves unless they disagree on what to refuse.
func (h *hook) pushRules(ctx context.Context, push *pushing, scan *commitrules.Scan) (err error) {
	type group struct {
		settings config.Commit
		updates  []refUpdate
	}
	var groups []*group
	bySettings := map[string]*group{}
	var faults []error
	judged := map[*engine.Tree]bool{}
	for _, update := range push.Updates {
		cfg, err := update.Tree.Config(ctx)
		if err != nil {
			return err
		}
		key := fmt.Sprintf("%t %t %q", cfg.Commit.RefusesSecrets(), cfg.Commit.RefusesConflictMarkers(), cfg.Commit.Exclude)
		if bySettings[key] == nil {
			bySettings[key] = &group{settings: cfg.Commit}
			groups = append(groups, bySettings[key])
		}
		bySettings[key].updates = append(bySettings[key].updates, update)
		if strings.HasPrefix(update.Ref, "refs/heads/") && !judged[update.Tree] {
			judged[update.Tree] = true
			faults = append(faults, h.branchRules(ctx, push, update, cfg))
		}
	}
	for _, g := range groups {
		if len(groups) > 1 {
			if scan, err = h.scanSent(ctx, g.updates, push.Updates); err != nil {
				return err
			}
		}
		faults = append(faults, scan.Verdict(g.settings))
		scan.Stop()
	}
	return errors.Join(faults...)
}

// branchRules judges a branch as a whole, so a later commit can put it right.
func (h *hook) branchRules(ctx context.Context, push *pushing, update refUpdate, cfg *config.Config) error {
	if cfg.Commit.Changelog == "" && !cfg.HasRules(config.AddedLines) {
		return nil
	}
	tree := update.Tree.Named(update.name())
	base, err := push.DefaultBranch()
	if err != nil {
		return err
	}
	if base == "" && update.Old != "" {
		known, err := h.Engine.Repo.Commits(ctx, update.Old)
		if err != nil {
			return err
		}
		base = known[0].ID
	}
	var added error
	if !h.skipsRules() {
		added = commitrules.AddedLines(ctx, tree, base, h.Output)
	}
	if cfg.Commit.Changelog == "" {
		return added
	}
	change, err := tree.ChangeSince(ctx, base)
	if err != nil {
		return err
	}
	if change.Doubt != "" {
		fmt.Fprintf(h.Output, "treemark: %s was not held to the changelog rule, since %s\n", tree.Subject, change.Doubt)
	}
	if err := commitrules.Changelog(cfg, change); err != nil {
		return errors.Join(added, fmt.Errorf("%s: %w", tree.Subject, err))
	}
	return added
}
