package githooks

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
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

func (h *hook) commands() report.Commands { return report.Commands{Engine: h.Engine} }

// request returns what a hook asks of a tier.
func request(tier checks.Tier) engine.Request {
	return engine.Request{Tier: tier, AcceptRemote: true, Skip: engine.SkippedByEnvironment()}
}

// skipsRules reports whether the user has left out the team's rules, and says so.
// Those for added lines are applied by the hooks, and not by the check of that name.
func (h *hook) skipsRules() bool {
	skips := slices.Contains(engine.SkippedByEnvironment(), "rules")
	if skips {
		fmt.Fprintln(h.Output, "treemark: the rules for added lines are skipped, as you asked")
	}
	return skips
}

// judge runs a request and reports on it, in one line if markers answered it.
func (h *hook) judge(ctx context.Context, tree *engine.Tree, req engine.Request) error {
	printer := report.New(h.Output, h.Output)
	defer printer.Close()
	printer.Commands = h.commands()
	if !h.Engine.InCI {
		printer.MaxLines = report.UsualLines
	}
	req.Progress = printer
	outcome, err := tree.Run(ctx, req)
	switch {
	case outcome == nil:
		return err
	case err != nil:
		printer.Details(outcome)
		return err
	case outcome.Passed && len(outcome.Skipped) == 0 && (!outcome.Marked.IsZero() || len(outcome.Checks) == 0):
		printer.Close()
		h.sayMarked(outcome)
		return nil
	}
	printer.Outcome(outcome)
	return exit.With(outcome.ExitCode())
}

func (h *hook) sayMarked(o *engine.Outcome) {
	if len(o.Checks) > 0 {
		when := plaintext.Ago(o.Marked) + report.Where(o.Remote)
		fmt.Fprintf(h.Output, "treemark: %s passed %s %s\n", o.Subject, o.Tier, when)
	}
}
