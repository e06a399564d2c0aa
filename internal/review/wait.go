package review

import (
	"context"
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
