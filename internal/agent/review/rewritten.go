package review

import (
	"context"
	"slices"
)

// earlierCommits returns the commits, beyond the default branch, that these have replaced.
// Those are what any local branch had before it had one of these, or before one that they replaced.
func (b *Branch) earlierCommits(ctx context.Context) ([]string, error) {
	repo := b.Engine.Repo
	reflogs, err := repo.BranchReflogs(ctx)
	if err != nil {
		return nil, err
	}
	commits := []string{b.Tip.ID}
	for {
		if b.base != "" {
			if commits, err = repo.CommitsNotIn(ctx, b.base, commits); err != nil {
				return nil, err
			}
		}
		commits = slices.Compact(slices.Sorted(slices.Values(commits)))
		isKnown := func(id string) bool {
			_, found := slices.BinarySearch(commits, id)
			return found
		}
		var earlier []string
		for branch, reflog := range reflogs {
			if since := slices.IndexFunc(reflog, isKnown); since >= 0 {
				earlier = append(earlier, reflog[since:]...)
				reflogs[branch] = reflog[:since]
			}
		}
		if !slices.ContainsFunc(earlier, func(id string) bool { return !isKnown(id) }) {
			return commits, nil
		}
		commits = append(commits, earlier...)
	}
}

func (b *Branch) has(id string) bool {
	return slices.ContainsFunc(b.Commits, func(c *Commit) bool { return c.ID == id })
}

// findRewritten finds the open requests on commits that the branch no longer has.
func (b *Branch) findRewritten(ctx context.Context) error {
	if len(b.Commits) == 0 {
		return nil
	}
	commits, err := b.earlierCommits(ctx)
	if err != nil {
		return err
	}
	var requests, answers []Verdict
	for _, id := range commits {
		verdicts, err := b.verdicts(id)
		if err != nil {
			return err
		}
		for _, verdict := range verdicts {
			if verdict.Result.Satisfies() {
				answers = append(answers, verdict)
			} else if verdict.Result.Objects() && !b.has(id) {
				requests = append(requests, verdict)
			}
		}
	}
	slices.SortFunc(requests, func(x, y Verdict) int { return y.Time.Compare(x.Time) })
	b.rewritten = map[string][]Verdict{}
	for _, request := range requests {
		settles := func(answer Verdict) bool { return b.settles(ctx, answer, request) }
		if !b.approves(request.Reviewer) && !slices.ContainsFunc(answers, settles) {
			b.rewritten[request.Reviewer] = append(b.rewritten[request.Reviewer], request)
		}
	}
	return nil
}

// settles reports whether an approval or a skip answers a request. One of a commit that
// the request's own was built on does not: it has not seen what was objected to.
func (b *Branch) settles(ctx context.Context, answer, request Verdict) bool {
	if answer.Reviewer != request.Reviewer || !answer.Time.After(request.Time) {
		return false
	}
	if answer.Commit == b.Tip.ID {
		return true
	}
	base, _ := b.Engine.Repo.MergeBase(ctx, answer.Commit, request.Commit)
	return base != answer.Commit
}

// approves reports whether a reviewer has approved all that the branch now holds, as after a reset to an approved commit.
func (b *Branch) approves(reviewer string) bool {
	return slices.ContainsFunc(b.Required(), func(required Requirement) bool {
		return required.Reviewer == reviewer && required.Verdict().Result == Approve
	})
}

// Requests counts the commits of the branch on which changes were requested,
// those since amended or rebased away included.
func (b *Branch) Requests(ctx context.Context) (count int) {
	commits, _ := b.earlierCommits(ctx)
	for _, commit := range commits {
		verdicts, _ := b.verdicts(commit)
		for _, verdict := range verdicts {
			if verdict.Result.Objects() {
				count++
				break
			}
		}
	}
	return count
}
