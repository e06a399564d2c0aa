package hook

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/report"
)

// maxHolds is how often in one turn an agent is sent back. The host's own limit
// starts afresh with each tool call, so it would never be reached.
const maxHolds = 3

func workingTree(ctx context.Context, dir string) (*engine.Tree, error) {
	e, err := engine.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	return e.WorkingTree(ctx)
}

// beginTurn notes the working tree, so that the user's own edits are not laid at the agent's door.
func beginTurn(ctx context.Context, e *event) {
	tree, err := workingTree(ctx, e.workDir())
	if err != nil {
		return // Stopping then compares with the last tree that was noted, or with HEAD.
	}
	defer tree.Close()
	s := sessionOf(tree.Repo, e)
	// A turn that the user interrupted has had no Stop, and goes on in this one.
	if s.get(factInTurn) == "" {
		_, _ = s.set(factBaseline, tree.ID), s.set(factInTurn, "yes")
	}
	_ = s.set(factHolds, "")
}

func onStop(ctx context.Context, e *event, cfg *settings.Config) (r reply, err error) {
	tree, err := workingTree(ctx, e.workDir())
	if err != nil {
		return reply{}, err
	}
	defer tree.Close()
	s := sessionOf(tree.Repo, e)
	defer func() {
		if r.refusal == "" {
			_, _ = s.set(factBaseline, tree.ID), s.set(factInTurn, "")
		}
	}()
	baseline := s.get(factBaseline)
	if baseline == "" {
		head, err := tree.Commit(ctx)
		if err != nil {
			return reply{}, err
		}
		baseline = head.Tree
	}
	if tree.ID == baseline {
		return reply{}, nil
	}
	holds := cfg.Agent.OnStop == settings.StopVerify
	answer := tree.Marked
	if holds {
		answer = tree.Run
	}
	outcome, err := answer(ctx, engine.Request{Tier: checks.Verify, AcceptRemote: true})
	if err != nil || outcome.Passed {
		return reply{}, err
	}
	// A broken tool is not the agent's to repair.
	if holds && outcome.Count(engine.Broken) == 0 && s.hold(tree.ID, e.StopHookActive) {
		var failures strings.Builder
		printer := report.New(&failures, io.Discard)
		printer.Outcome(outcome)
		printer.Close()
		return reply{refusal: "The changes do not pass `treemark verify`. Correct this before stopping:\n" + excerpt(failures.String())}, nil
	}
	return reply{forUser: []string{"treemark: the agent has changed the working tree, and it is not verified. Run:\n  treemark verify"}}, nil
}

// hold reports whether the agent may be sent back for this tree. That must be
// on record first, so a hook that cannot remember never holds.
func (s session) hold(tree string, continuing bool) bool {
	var held []string
	if continuing {
		held = strings.Fields(s.get(factHolds))
	}
	// Continuing with nothing on record means that another hook holds it, or that the record is lost.
	if continuing && len(held) == 0 || len(held) >= maxHolds || slices.Contains(held, tree) {
		return false
	}
	return s.set(factHolds, strings.Join(append(held, tree), "\n")) == nil
}

// excerpt keeps a message within what a host hands to the model.
func excerpt(text string) string {
	const limit = 8000
	if len(text) <= limit {
		return strings.TrimSpace(text)
	}
	return fmt.Sprintf("%s\n[%d more bytes]", strings.ToValidUTF8(text[:limit], ""), len(text)-limit)
}
