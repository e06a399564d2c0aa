package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/treemark/treemark/githooks"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/review"
)

func reviewHooks() githooks.Extension {
	return githooks.Extension{PrePush: gatePush, PostCommit: startReviews}
}

func startReviews(ctx context.Context, hook *githooks.Hook) error {
	reviews, err := review.Open(ctx, hook.Engine, "")
	if errors.Is(err, review.ErrOff) {
		return nil
	} else if err != nil {
		return err
	}
	started, err := reviews.AfterCommit(ctx)
	if started {
		fmt.Fprintln(hook.Output, "treemark: reviewing in the background. For the verdicts, run: treemark review wait")
	}
	return err
}

// gatePush shows the skips to whoever pushes, and with gate = "everyone" holds them to the reviews.
func gatePush(ctx context.Context, hook *githooks.Hook, push *githooks.Push) error {
	var commits []string
	for _, update := range push.Updates {
		commits = append(commits, update.Commit.ID)
	}
	reviews, err := review.Open(ctx, hook.Engine, push.Remote, commits...)
	if errors.Is(err, review.ErrOff) {
		return nil
	} else if err != nil {
		return err
	}
	var publications []review.Publication
	for _, update := range push.Updates {
		publications = append(publications, review.Publication{Ref: update.Ref, Commit: update.Commit})
	}
	decision, err := reviews.Gate(ctx, push.Remote, publications)
	for _, skip := range decision.Skips {
		fmt.Fprintln(hook.Output, "treemark:", skip)
	}
	if err != nil || reviews.Config.Review.Gate != config.GateEveryone {
		return err
	}
	if reviews.LogPush("pre-push", decision); len(decision.Missing) > 0 {
		return engine.Refusal(decision.Reason() + "\n" + decision.Remedy())
	}
	return nil
}
