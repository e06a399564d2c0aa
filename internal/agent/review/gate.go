package review

import (
	"context"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/git"
)

// A Publication is one commit that a push puts at a ref of the remote.
type Publication struct {
	Ref    string // its full name there, or ""
	Commit git.Commit
}

// A Decision is the gate's answer to a push.
type Decision struct {
	// Missing has a line for each review that is lacking, and Remedies the ways to get them.
	Missing, Remedies []string
	// Skips has a line for each skip that the push would publish.
	Skips []string

	isObjectedTo bool
}

// Reason says why the push is refused.
func (d Decision) Reason() string {
	return "the push needs approvals that it lacks:\n  " + strings.Join(d.Missing, "\n  ")
}

// Remedy says what resolves the refusal.
func (d Decision) Remedy() string {
	who := "To go without one,"
	if d.isObjectedTo {
		who = "Only a person may go on over an objection. To do so,"
	}
	return who + " run `treemark review skip NAME REASON --commit SHA`. Otherwise:\n  " + strings.Join(d.Remedies, "\n  ")
}

func addOnce(list *[]string, item string) {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
}

// Gate judges a push, for an agent's command and for pre-push alike.
func (r *Reviews) Gate(ctx context.Context, remote string, publications []Publication) (d Decision, err error) {
	trunk, err := r.Engine.Repo.Trunk(ctx, remote)
	if err != nil {
		return d, err
	}
	if publications, err = r.unpublished(ctx, trunk, publications); err != nil {
		return d, err
	}
	for _, published := range publications {
		branch, err := r.branchTo(ctx, published.Commit, trunk)
		if err != nil {
			return d, err
		}
		branch.ToDefault = published.Ref == "refs/heads/"+trunk.Name
		branch.judge(&d)
	}
	return d, nil
}

// unpublished drops, in one question, what the default branch has. A push may hold a thousand old tags.
func (r *Reviews) unpublished(ctx context.Context, trunk git.Trunk, publications []Publication) ([]Publication, error) {
	if trunk.Remote == "" || len(publications) < 2 {
		return publications, nil
	}
	var tips []string
	for _, published := range publications {
		tips = append(tips, published.Commit.ID)
	}
	beyond, err := r.Engine.Repo.CommitsNotIn(ctx, trunk.Remote, tips)
	return slices.DeleteFunc(slices.Clone(publications), func(p Publication) bool {
		return !slices.Contains(beyond, p.Commit.ID)
	}), err
}

func (b *Branch) judge(d *Decision) {
	for _, required := range b.Required() {
		if state := (State{required, b.Activity(required)}); !required.Verdict().Result.Satisfies() {
			addOnce(&d.Missing, state.String())
			addOnce(&d.Remedies, b.Remedy(state))
			d.isObjectedTo = d.isObjectedTo || len(b.Open(required.Reviewer, b.Commits[0])) > 0
		}
	}
	for _, commit := range b.Commits {
		for _, name := range b.Config.ReviewerNames() {
			if commit.Verdicts[name].Result == Skip {
				addOnce(&d.Skips, State{Requirement: Requirement{Reviewer: name, Commit: commit}}.String())
			}
		}
	}
}

// LogPush records the decision on a push that was judged.
func (r *Reviews) LogPush(who string, d Decision) {
	if len(d.Missing) > 0 {
		r.log("", who, "push refused: "+strings.Join(d.Missing, "; "))
	} else {
		r.log("", who, strings.Join(append([]string{"push allowed"}, d.Skips...), "; "))
	}
}
