// Package githooks holds what the git hooks do, and installs them.
//
// A hook is a short shim that starts `treemark hook NAME`. When the tree has a
// marker, that costs a few milliseconds.
package githooks

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/report"
)

// Names lists the hooks that are installed.
func Names() []string {
	return []string{"pre-commit", "pre-merge-commit", "commit-msg", "post-commit", "pre-push"}
}

// A Hook is one call from git.
type Hook struct {
	Name   string
	Args   []string
	Stdin  io.Reader
	Output io.Writer
	Engine *engine.Engine
	Extension
}

// An Extension is what other packages add to the hooks. Either may be nil.
type Extension struct {
	// PrePush may refuse a push before any check runs.
	PrePush func(context.Context, *Hook, *Push) error
	// PostCommit runs after each commit.
	PostCommit func(context.Context, *Hook) error
}

// A Failed error is a run of checks that did not pass, and has been reported.
type Failed struct{ Code int }

func (f Failed) Error() string { return "the checks did not pass" }

// Run does what the hook is for, and calls the hook that was there before it.
func (h *Hook) Run(ctx context.Context) error {
	switch h.Name {
	case "pre-commit", "pre-merge-commit":
		// The earlier hook goes first, since it may change what is staged.
		if err := h.runKept(ctx, nil); err != nil {
			return err
		}
		return h.preCommit(ctx)
	case "commit-msg":
		// The earlier hook goes first, since it may rewrite the message.
		if err := h.runKept(ctx, nil); err != nil {
			return err
		}
		return h.commitMsg(ctx)
	case "post-commit":
		if err := h.runKept(ctx, nil); err != nil || h.PostCommit == nil {
			return err
		}
		return h.PostCommit(ctx, h)
	case "pre-push":
		refs, err := io.ReadAll(h.Stdin)
		if err != nil {
			return err
		}
		// The earlier hook goes last, since it may upload, as Git LFS does.
		if err := h.prePush(ctx, string(refs)); err != nil {
			return err
		}
		return h.runKept(ctx, strings.NewReader(string(refs)))
	default:
		return fmt.Errorf("%q is not one of Treemark's hooks: use one of %s", h.Name, strings.Join(Names(), ", "))
	}
}

// judge runs a request and reports on it, in one line if markers answered it.
func (h *Hook) judge(ctx context.Context, tree *engine.Tree, req engine.Request) error {
	printer := report.New(h.Output, h.Output)
	defer printer.Close()
	req.Progress, req.AcceptRemote = printer, true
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
	if !outcome.Passed {
		return Failed{outcome.ExitCode()}
	}
	return nil
}

func (h *Hook) sayMarked(o *engine.Outcome) {
	if len(o.Checks) > 0 {
		fmt.Fprintf(h.Output, "treemark: %s passed %s %s%s\n", o.Subject, o.Tier, engine.Ago(o.Marked), report.Where(o.Remote))
	}
}
