package review

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/report/exit"
)

// Objection returns the newest of a reviewer's open requests up to a revision, or "".
func (r *Reviews) Objection(ctx context.Context, revision, reviewer string) (string, error) {
	branch, err := r.Branch(ctx, revision)
	if err != nil || len(branch.Commits) == 0 {
		return "", err
	}
	if open := branch.Open(reviewer, branch.Commits[0]); len(open) > 0 {
		return open[0].String(), nil
	}
	return "", nil
}

// Skip satisfies a reviewer for one commit, on the record. Only a person may
// skip over an objection.
func (r *Reviews) Skip(ctx context.Context, commit, reviewer, reason string) error {
	if err := r.requireReviewer(reviewer); err != nil {
		return err
	}
	reason = strings.TrimSpace(reason)
	if reason == "" {
		return fmt.Errorf("a skip needs a reason: treemark review skip %s 'why'", reviewer)
	}
	objection, err := r.Objection(ctx, commit, reviewer)
	if err != nil {
		return err
	}
	if objection != "" && startedByAgent() {
		return exit.Refusal(fmt.Sprintf("only a person may skip over the %s by %s, from a terminal of their own. "+
			"Commit what it asks for, then run:\n  treemark review run", objection, reviewer))
	}
	return r.record(Verdict{Commit: commit, Reviewer: reviewer, Result: Skip, Reason: reason, Over: objection})
}

// startedByAgent goes by the variables that agents' hosts set. It catches the
// skip in a script, which the command guard does not see.
func startedByAgent() bool {
	names := []string{"CLAUDECODE", "CODEX_SANDBOX", "CODEX_THREAD_ID", "CURSOR_AGENT", "GEMINI_CLI"}
	return slices.ContainsFunc(names, func(name string) bool { return os.Getenv(name) != "" })
}
