package githooks

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/treemark/treemark/internal/commitrules"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/shell"
)

// pushRules applies the commit rules to what a push sends. Each commit is held
// to the configuration of the tip that sends it.
func (h *Hook) pushRules(ctx context.Context, push *Push) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	remote, err := h.remoteName(ctx, push)
	if err != nil {
		return err
	}
	// Tips that agree on what to refuse share one scan, however many they are.
	type group struct {
		settings config.Commit
		tips     []string
	}
	var groups []*group
	bySettings := map[string]*group{}
	var has []string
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
		bySettings[key].tips = append(bySettings[key].tips, update.Commit.ID)
		if update.Old != "" {
			has = append(has, update.Old)
		}
		if strings.HasPrefix(update.Ref, "refs/heads/") && !judged[update.Tree] {
			judged[update.Tree] = true
			faults = append(faults, h.branchRules(ctx, push, update, cfg))
		}
	}
	for _, g := range groups {
		faults = append(faults, commitrules.ScanSent(ctx, h.Engine.Repo, g.tips, has, remote).Verdict(g.settings))
	}
	return errors.Join(faults...)
}

// remoteName returns the remote whose tracking refs say what it has, or "".
func (h *Hook) remoteName(ctx context.Context, push *Push) (string, error) {
	// Git gives the URL twice for a push that names no remote.
	if len(h.Args) > 1 && h.Args[0] != h.Args[1] {
		return push.Remote, nil
	}
	return h.Engine.Repo.RemoteNamed(ctx, push.Remote)
}

// branchRules judges a branch as a whole, so a later commit can put it right.
func (h *Hook) branchRules(ctx context.Context, push *Push, update Update, cfg *config.Config) error {
	if cfg.Commit.Changelog == "" && !cfg.HasRules(config.AddedLines) {
		return nil
	}
	tree := update.Tree
	defer tree.Forget()
	tree.Subject = shell.Plain(strings.TrimPrefix(update.Ref, "refs/heads/"))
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
	added := commitrules.AddedLines(ctx, tree, base, h.Stdout)
	if cfg.Commit.Changelog == "" {
		return added
	}
	change, err := tree.ChangeSince(ctx, base)
	if err != nil {
		return err
	}
	if change.Doubt != "" {
		fmt.Fprintf(h.Stdout, "treemark: %s was not held to the changelog rule, since %s\n", tree.Subject, change.Doubt)
	}
	if err := commitrules.Changelog(cfg, change); err != nil {
		return errors.Join(added, fmt.Errorf("%s: %w", tree.Subject, err))
	}
	return added
}
