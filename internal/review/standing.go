package review

import (
	"fmt"
	"os"
	"strings"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/internal/sys"
)

// Activity says whether a review is under way.
type Activity int

// The activities.
const (
	Idle Activity = iota
	Running
	Died // it began, and its process is gone without a verdict
)

// Activity looks at a review's claim.
func (r *Reviews) Activity(need Need) Activity {
	claim := r.claim(need)
	if _, err := os.Stat(claim); err != nil {
		return Idle
	}
	lock, err := sys.TryLock(claim + "-lock")
	if err != nil {
		return Running
	}
	defer lock.Unlock()
	if _, err := os.Stat(claim); err != nil {
		return Idle // It has just ended.
	}
	return Died
}

// A Standing is a need with where it stood at one moment.
type Standing struct {
	Need
	Activity Activity
}

// Failed reports whether the review ended without deciding.
func (s Standing) Failed() bool {
	result := s.Verdict().Result
	return !result.Decided() && (s.Activity == Died || s.Activity == Idle && result == Error)
}

// Standings reads where each need stands now.
func (l *Line) Standings(needs []Need) ([]Standing, error) {
	// The claim goes after the verdict is stored, so looking in this order misses neither.
	standings := make([]Standing, len(needs))
	for i, need := range needs {
		standings[i] = Standing{need, l.Activity(need)}
	}
	return standings, l.refresh(needs)
}

// String says in one line where a review stands.
func (s Standing) String() string {
	verdict, commit := s.Verdict(), git.Short(s.Commit.ID)
	switch {
	case verdict.Result == Skip && verdict.Over != "":
		return fmt.Sprintf("%s was skipped for %s, over its %s: %s", s.Reviewer, commit, verdict.Over, shell.Plain(verdict.Reason))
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
