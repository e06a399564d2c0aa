package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/shell"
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
}

// Reason says why the push is refused.
func (d Decision) Reason() string {
	return "the push needs approvals that it lacks:\n  " + strings.Join(d.Missing, "\n  ")
}

// Remedy says what resolves the refusal.
func (d Decision) Remedy() string {
	return "To go without one, run `treemark review skip NAME REASON --commit SHA`. Otherwise:\n  " + strings.Join(d.Remedies, "\n  ")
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
		line, err := r.lineTo(ctx, published.Commit, trunk)
		if err != nil {
			return d, err
		}
		line.ToDefault = published.Ref == "refs/heads/"+trunk.Name
		line.judge(&d)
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
	beyond, err := r.Engine.Repo.Beyond(ctx, trunk.Remote, tips)
	return slices.DeleteFunc(slices.Clone(publications), func(p Publication) bool { return !slices.Contains(beyond, p.Commit.ID) }), err
}

func (l *Line) judge(d *Decision) {
	for _, need := range l.Needs() {
		if standing := (Standing{need, l.Activity(need)}); !need.Verdict().Result.Satisfies() {
			addOnce(&d.Missing, standing.String())
			addOnce(&d.Remedies, l.Remedy(standing))
		}
	}
	for _, commit := range l.Commits {
		for _, name := range l.Config.ReviewerNames() {
			if commit.Verdicts[name].Result == Skip {
				addOnce(&d.Skips, Standing{Need: Need{Reviewer: name, Commit: commit}}.String())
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

// String says in one line where a review stands.
func (s Standing) String() string {
	verdict, commit := s.Verdict(), git.Short(s.Commit.ID)
	switch {
	case verdict.Result == Skip:
		return fmt.Sprintf("%s was skipped for %s: %s", s.Reviewer, commit, shell.Plain(verdict.Reason))
	case s.Activity == Running:
		return fmt.Sprintf("%s is still reviewing %s", s.Reviewer, commit)
	case verdict.Result == Approve:
		return fmt.Sprintf("%s approves %s", s.Reviewer, commit)
	case verdict.Result == RequestChanges:
		return fmt.Sprintf("%s requests changes to %s", s.Reviewer, commit)
	case verdict.Result == Block:
		return fmt.Sprintf("%s blocks %s", s.Reviewer, commit)
	case s.Activity == Died:
		return fmt.Sprintf("%s died while reviewing %s", s.Reviewer, commit)
	case verdict.Result != "":
		return fmt.Sprintf("%s failed on %s: %s", s.Reviewer, commit, shell.Plain(verdict.Reason))
	}
	return fmt.Sprintf("%s has not reviewed %s", s.Reviewer, commit)
}

// Remedy says how to get an approval that is lacking.
func (l *Line) Remedy(s Standing) string {
	commit := git.Short(s.Commit.ID)
	switch agent := l.Config.Reviewers[s.Reviewer].Agent; {
	case s.Verdict().Result.Objects():
		return "commit the changes that this shows, and have them reviewed: treemark review status " + commit
	case agent != "":
		return fmt.Sprintf("run the subagent %s with %s checked out", shell.Plain(agent), commit)
	case l.ToDefault && s.Kind != s.Commit.Kind:
		return "treemark review run --merge " + commit
	}
	return "treemark review run " + commit
}

// Indent sets off a reviewer's text, in which nothing can then drive the terminal.
func Indent(text, prefix string) string {
	var indented strings.Builder
	for line := range strings.Lines(strings.TrimSpace(text)) {
		indented.WriteString(prefix + shell.Inert(strings.TrimSuffix(line, "\n")) + "\n")
	}
	return indented.String()
}
