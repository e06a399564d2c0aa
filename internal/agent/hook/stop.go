package hook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/report"
	"github.com/treemark/treemark/internal/shell"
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

// A failure is a worktree whose changes are not verified.
type failure struct {
	repo *git.Repo
	tree string
	// report is what to send the agent back with, or "" if it is not to be held.
	report string
}

// onStop judges each worktree that the agent may have changed in this turn, by that one's own configuration.
func onStop(ctx context.Context, e *event) (r reply, err error) {
	var failures []failure
	trees := map[*git.Repo]string{}
	for _, repo := range editedWorktrees(e) {
		if len(e.BackgroundTasks) > 0 && sessionOf(repo, e).get(factSubagent) != "" {
			continue // The work there goes on, and a later stop judges it.
		}
		tree, failed, judgeErr := judgeWorktree(ctx, e, repo)
		if judgeErr != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", describeWorktree(e, repo), judgeErr))
			continue
		}
		trees[repo] = tree
		if failed != nil {
			failures = append(failures, *failed)
		}
	}
	if refusal := holdFor(e, failures); refusal != "" {
		return reply{refusal: refusal}, nil
	}
	for repo, tree := range trees {
		endTurn(e, repo, tree)
	}
	for _, failed := range failures {
		r.forUser = append(r.forUser, "treemark: the agent has changed "+describeWorktree(e, failed.repo)+
			", and it is not verified. Run:\n  "+verifyCommand(e, failed.repo))
	}
	if err != nil && len(r.forUser) > 0 {
		r.forUser = append(r.forUser, "treemark: "+err.Error())
		return r, nil
	}
	return r, err
}

// judgeWorktree returns the id of the working tree, and a failure if the agent has changed it and it has not passed.
func judgeWorktree(ctx context.Context, e *event, repo *git.Repo) (id string, _ *failure, err error) {
	cfg, err := settings.OnDisk(repo.Root)
	if err != nil || cfg.Agent.OnStop == settings.StopOff {
		return "", nil, err
	}
	tree, err := workingTree(ctx, repo.Root)
	if err != nil {
		return "", nil, err
	}
	defer tree.Close()
	baseline := sessionOf(repo, e).get(factBaseline)
	if baseline == "" {
		head, err := tree.Commit(ctx)
		if err != nil {
			return "", nil, err
		}
		baseline = head.Tree
	}
	if tree.ID == baseline {
		return tree.ID, nil, nil
	}
	holds := cfg.Agent.OnStop == settings.StopVerify
	answer := tree.Marked
	if holds {
		answer = tree.Run
	}
	outcome, err := answer(ctx, engine.Request{Tier: checks.Verify, AcceptRemote: true})
	if err != nil || outcome.Passed {
		return tree.ID, nil, err
	}
	failed := &failure{repo: repo, tree: tree.ID}
	if holds && outcome.Count(engine.Broken) == 0 { // A broken tool is not the agent's to repair.
		var text strings.Builder
		printer := report.New(&text, io.Discard)
		printer.Outcome(outcome)
		printer.Close()
		failed.report = fmt.Sprintf("The changes do not pass `%s`. Correct this before stopping:\n%s",
			verifyCommand(e, repo), &text)
	}
	return tree.ID, failed, nil
}

// holdFor returns what to send the agent back with, or "" if it may stop.
func holdFor(e *event, failures []failure) string {
	failures = slices.DeleteFunc(slices.Clone(failures), func(f failure) bool { return f.report == "" })
	var trees, reports []string
	for _, failed := range failures {
		trees = append(trees, failed.tree)
		reports = append(reports, excerpt(failed.report, maxMessage/len(failures)))
	}
	if len(failures) == 0 || !cloneSession(failures[0].repo, e).hold(strings.Join(trees, ","), e.StopHookActive) {
		return ""
	}
	return strings.Join(reports, "\n\n")
}

func standsIn(e *event, repo *git.Repo) bool {
	here := git.Enclosing(e.workDir())
	return here != nil && here.Root == repo.Root
}

func describeWorktree(e *event, repo *git.Repo) string {
	if standsIn(e, repo) {
		return "the working tree"
	}
	return "the worktree " + plaintext.QuoteIfUnsafe(repo.Root)
}

func verifyCommand(e *event, repo *git.Repo) string {
	if standsIn(e, repo) {
		return "treemark verify"
	}
	return "cd " + shell.Quote(repo.Root) + " && treemark verify"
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

// maxMessage is within what a host hands to the model.
const maxMessage = 8000

func excerpt(text string, limit int) string {
	if len(text) <= limit {
		return strings.TrimSpace(text)
	}
	return fmt.Sprintf("%s\n[%d more bytes]", strings.ToValidUTF8(text[:limit], ""), len(text)-limit)
}
