package githooks

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/report"
	"github.com/treemark/treemark/internal/report/exit"
)

// A hook is a call at work in its repository.
type hook struct {
	Call
	Engine *engine.Engine
}

func (h *hook) run(ctx context.Context) error {
	switch h.Name {
	case "pre-commit", "pre-merge-commit":
		// The earlier hook goes first, since it may change what is staged.
		if err := h.runChained(ctx, nil); err != nil {
			return err
		}
		return h.preCommit(ctx)
	case "commit-msg":
		// The earlier hook goes first, since it may rewrite the message.
		if err := h.runChained(ctx, nil); err != nil {
			return err
		}
		return h.commitMsg(ctx)
	case "post-commit":
		if err := h.runChained(ctx, nil); err != nil || h.AfterCommit == nil {
			return err
		}
		return h.AfterCommit(ctx, h.Output)
	case "pre-push":
		refs, err := io.ReadAll(h.Stdin)
		if err != nil {
			return err
		}
		// The earlier hook goes last, since it may upload, as Git LFS does.
		if err := h.prePush(ctx, string(refs)); err != nil {
			return err
		}
		return h.runChained(ctx, bytes.NewReader(refs))
	default:
		return fmt.Errorf("%q is not one of Treemark's hooks: use one of %s", h.Name, strings.Join(Names(), ", "))
	}
}

// judge runs a request and reports on it, in one line if markers answered it.
func (h *hook) judge(ctx context.Context, tree *engine.Tree, req engine.Request) error {
	printer := report.New(h.Output, h.Output)
	defer printer.Close()
	req.Progress = printer
	req.AcceptRemote = true
	outcome, err := tree.Run(ctx, req)
	switch {
	case err != nil:
		return err
	case outcome.Passed && (!outcome.Marked.IsZero() || len(outcome.Checks) == 0):
		printer.Close()
		h.sayMarked(outcome)
		return nil
	}
	printer.Outcome(outcome)
	return exit.With(outcome.ExitCode())
}

func (h *hook) sayMarked(o *engine.Outcome) {
	if len(o.Checks) > 0 {
		fmt.Fprintf(h.Output, "treemark: %s passed %s %s%s\n", o.Subject, o.Tier, plaintext.Ago(o.Marked), report.Where(o.Remote))
	}
}
