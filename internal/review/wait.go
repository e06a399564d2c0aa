package review

import (
	"context"
	"slices"
	"time"
)

// Settled reports whether waiting longer would tell the author nothing more.
func Settled(standings []Standing) bool {
	var missing, bad bool
	for _, s := range standings {
		result := s.Verdict().Result
		if s.Activity == Running && result != Skip {
			return false
		}
		missing, bad = missing || !result.Satisfies(), bad || result.Objects() || s.Failed()
	}
	return !missing || bad
}

// Wait returns when the reviews of HEAD have settled, or at the deadline. If
// HEAD moves meanwhile, it waits for the new one.
func (r *Reviews) Wait(ctx context.Context, deadline time.Time) (*Line, []Standing, error) {
	line, err := r.Line(ctx, "HEAD")
	if err != nil {
		return nil, nil, err
	}
	for {
		standings, err := line.Standings(line.Needs())
		if err != nil {
			return nil, nil, err
		}
		head, err := r.Engine.Repo.Commit(ctx, "HEAD")
		if err != nil {
			return nil, nil, err
		}
		if head != line.Tip {
			return r.Wait(ctx, deadline)
		}
		if Settled(standings) || !time.Now().Before(deadline) {
			return line, standings, nil
		}
		time.Sleep(poll)
		// A verdict on the tip can stand in for an older commit's.
		if len(line.Commits) > 0 {
			if err := line.refresh([]Need{{Commit: line.Commits[0]}}); err != nil {
				return nil, nil, err
			}
		}
	}
}

// Requests counts the commits of the checked-out branch on which changes were
// requested, those since amended or rebased away included.
func (l *Line) Requests(ctx context.Context) (count int) {
	repo := l.Engine.Repo
	tips := []string{l.Tip.ID}
	if branch, _ := repo.HeadBranch(ctx); branch != "" {
		earlier, _ := repo.Reflog(ctx, "refs/heads/"+branch)
		tips = append(tips, earlier...)
	}
	if l.base != "" {
		tips, _ = repo.Beyond(ctx, l.base, tips)
	}
	slices.Sort(tips)
	for _, commit := range slices.Compact(tips) {
		standing, _ := l.verdicts(commit)
		for _, verdict := range standing {
			if verdict.Result.Objects() {
				count++
				break
			}
		}
	}
	return count
}
