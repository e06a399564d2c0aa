package review

import (
	"context"
	"time"
)

// Settled reports whether waiting longer would tell the author nothing more.
func Settled(states []State) bool {
	var missing, bad bool
	for _, s := range states {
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
func (r *Reviews) Wait(ctx context.Context, deadline time.Time) (*Branch, []State, error) {
	branch, err := r.Branch(ctx, "HEAD")
	if err != nil {
		return nil, nil, err
	}
	for {
		states, err := branch.States(branch.Required())
		if err != nil {
			return nil, nil, err
		}
		head, err := r.Engine.Repo.Commit(ctx, "HEAD")
		if err != nil {
			return nil, nil, err
		}
		if head != branch.Tip {
			return r.Wait(ctx, deadline)
		}
		if Settled(states) || !time.Now().Before(deadline) {
			return branch, states, nil
		}
		time.Sleep(poll)
		// A verdict on the tip can stand in for an older commit's.
		if len(branch.Commits) > 0 {
			if err := branch.refresh([]Requirement{{Commit: branch.Commits[0]}}); err != nil {
				return nil, nil, err
			}
		}
	}
}
