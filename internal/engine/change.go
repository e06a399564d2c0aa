package engine

import (
	"context"

	"github.com/treemark/treemark/classify"
	"github.com/treemark/treemark/internal/change"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/git"
)

// MergeBase returns the merge base of the tree's commit with a revision, or "".
func (t *Tree) MergeBase(ctx context.Context, revision string) (string, error) {
	tip, err := t.Commit(ctx)
	if err != nil || tip.ID == "" || revision == "" {
		return "", err
	}
	return t.Repo.MergeBase(ctx, revision, tip.ID)
}

// ChangeSince classifies what the tree changes since its merge base with a
// revision. It is the one function behind pre-push, the workflow's plan and
// `treemark classify`. An empty revision means that there is no base.
func (t *Tree) ChangeSince(ctx context.Context, revision string) (classify.Result, error) {
	cfg, err := t.Config(ctx)
	if err != nil {
		return classify.Result{}, err
	}
	if revision == "" {
		return classify.Unknown(cfg.Classes, "the remote's default branch is not known here"), nil
	}
	base, err := t.MergeBase(ctx, revision)
	if err != nil {
		return classify.Result{}, err
	}
	if base == "" {
		return classify.Unknown(cfg.Classes, "there is no merge base with "+revision), nil
	}
	changes, err := t.Objects().Diff(ctx, base, t.ID)
	if err != nil {
		return classify.Result{}, err
	}
	return t.classifier(cfg).Classify(ctx, changes)
}

// Classify classifies changes by the tree's configuration and facts.
func (t *Tree) Classify(ctx context.Context, changes []git.Change) (classify.Result, error) {
	cfg, err := t.Config(ctx)
	if err != nil {
		return classify.Result{}, err
	}
	return t.classifier(cfg).Classify(ctx, changes)
}

func (t *Tree) classifier(cfg *config.Config) change.Classifier {
	return change.Classifier{Config: cfg, Cache: t.Cache, Files: t.Objects(), Listing: t.Listing}
}
