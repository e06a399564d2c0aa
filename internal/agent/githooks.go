package agent

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/treemark/treemark/githooks"
	"github.com/treemark/treemark/internal/agent/review"
	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/report/exit"
)

func startReviews(ctx context.Context, output io.Writer) error {
	e, err := engine.Open(ctx, ".")
	if err != nil {
		return err
	}
	reviews, err := review.Open(ctx, e, "")
	if errors.Is(err, review.ErrOff) {
		return nil
	} else if err != nil {
		return err
	}
	started, err := reviews.AfterCommit(ctx)
	if started {
		fmt.Fprintln(output, "treemark: reviewing in the background. For the verdicts, run: treemark review wait")
	}
	return err
}

// gatePush shows the skips to whoever pushes, and with gate = "everyone" holds them to the reviews.
func gatePush(ctx context.Context, push githooks.Push, output io.Writer) error {
	var commits []string
	var publications []review.Publication
	for _, update := range push.Updates {
		commits = append(commits, update.Commit)
		commit := git.Commit{ID: update.Commit, Tree: update.Tree}
		publications = append(publications, review.Publication{Ref: update.Ref, Commit: commit})
	}
	e, err := engine.Open(ctx, ".")
	if err != nil || review.SurelyOff(ctx, e, push.Remote, publications) {
		return err
	}
	reviews, err := review.Open(ctx, e, push.Remote, commits...)
	if errors.Is(err, review.ErrOff) {
		return nil
	} else if err != nil {
		return err
	}
	decision, err := reviews.Gate(ctx, push.Remote, publications)
	for _, skip := range decision.Skips {
		fmt.Fprintln(output, "treemark:", skip)
	}
	if err != nil || reviews.Config.Review.Gate != settings.GateEveryone {
		return err
	}
	reviews.LogPush("pre-push", decision)
	if len(decision.Missing) > 0 {
		return exit.Refusal(decision.Reason() + "\n" + decision.Remedy())
	}
	return nil
}
