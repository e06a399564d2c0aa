package review

import (
	"context"
	"slices"
	"time"

	"github.com/treemark/treemark/internal/git"
)

// earlierCommits returns the commits, beyond the default branch, that the
// branches which hold the tip have had at any time.
func (l *Branch) earlierCommits(ctx context.Context) ([]string, error) {
	repo := l.Engine.Repo
	branches, err := repo.Output(ctx, "for-each-ref", "--format=%(refname)", "--points-at", l.Tip.ID, "refs/heads")
	if err != nil {
		return nil, err
	}
	tips := []string{l.Tip.ID}
	for _, branch := range git.SplitLines(branches) {
		earlier, _ := repo.Reflog(ctx, branch) // A branch may have none.
		tips = append(tips, earlier...)
	}
	if l.base != "" {
		return repo.CommitsNotIn(ctx, l.base, tips)
	}
	return slices.Compact(slices.Sorted(slices.Values(tips))), nil
}

// findRewritten finds the requests on commits that the branch no longer has,
// unless an approval or a skip has come since.
func (l *Branch) findRewritten(ctx context.Context) error {
	if len(l.Commits) == 0 {
		return nil
	}
	commits, err := l.earlierCommits(ctx)
	if err != nil {
		return err
	}
	settled := map[string]time.Time{}
	var requests []Verdict
	for _, id := range commits {
		verdicts, err := l.verdicts(id)
		if err != nil {
			return err
		}
		onLine := slices.ContainsFunc(l.Commits, func(c *Commit) bool { return c.ID == id })
		for reviewer, verdict := range verdicts {
			if verdict.Result.Satisfies() && verdict.Time.After(settled[reviewer]) {
				settled[reviewer] = verdict.Time
			}
			if verdict.Result.Objects() && !onLine {
				requests = append(requests, verdict)
			}
		}
	}
	slices.SortFunc(requests, func(a, b Verdict) int { return b.Time.Compare(a.Time) })
	l.rewritten = map[string][]Verdict{}
	for _, request := range requests {
		if request.Time.After(settled[request.Reviewer]) {
			l.rewritten[request.Reviewer] = append(l.rewritten[request.Reviewer], request)
		}
	}
	return nil
}

// Requests counts the commits of the branch on which changes were requested,
// those since amended or rebased away included.
func (l *Branch) Requests(ctx context.Context) (count int) {
	commits, _ := l.earlierCommits(ctx)
	for _, commit := range commits {
		verdicts, _ := l.verdicts(commit)
		for _, verdict := range verdicts {
			if verdict.Result.Objects() {
				count++
				break
			}
		}
	}
	return count
}
