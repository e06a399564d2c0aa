package review

import (
	"fmt"
	"os"
	"strings"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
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
func (r *Reviews) Activity(required Requirement) Activity {
	claim := r.claim(required)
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

// A State is a required review, and whether it was under way when it was looked at.
type State struct {
	Requirement
	Activity Activity
}

// Failed reports whether the review ended without deciding.
func (s State) Failed() bool {
	result := s.Verdict().Result
	return !result.Decided() && (s.Activity == Died || s.Activity == Idle && result == Error)
}

// States reads where each required review stands now.
func (b *Branch) States(requirements []Requirement) ([]State, error) {
	// The claim goes after the verdict is stored, so looking in this order misses neither.
	states := make([]State, len(requirements))
	for i, required := range requirements {
		states[i] = State{required, b.Activity(required)}
	}
	return states, b.refresh(requirements)
}

// String says in one line where a review stands.
func (s State) String() string {
	verdict, commit := s.Verdict(), git.Short(s.Commit.ID)
	switch {
	case verdict.Result == Skip && verdict.Over != "":
		return fmt.Sprintf("%s was skipped for %s, over its %s: %s", s.Reviewer, commit, verdict.Over,
			plaintext.QuoteIfUnsafe(verdict.Reason))
	case verdict.Result == Skip:
		return fmt.Sprintf("%s was skipped for %s: %s", s.Reviewer, commit, plaintext.QuoteIfUnsafe(verdict.Reason))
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
		return fmt.Sprintf("%s failed on %s: %s", s.Reviewer, commit, plaintext.QuoteIfUnsafe(verdict.Reason))
	}
	return fmt.Sprintf("%s has not reviewed %s", s.Reviewer, commit)
}

// Remedy says how to get an approval that is lacking.
func (b *Branch) Remedy(s State) string {
	commit := git.Short(s.Commit.ID)
	switch agent := b.Config.Reviewers[s.Reviewer].Agent; {
	case s.Verdict().Result.Objects():
		return "commit the changes that this shows, and have them reviewed: treemark review status " + commit
	case agent != "":
		return fmt.Sprintf("run the subagent %s with %s checked out", plaintext.QuoteIfUnsafe(agent), commit)
	case b.ToDefault && s.Kind != s.Commit.Kind:
		return "treemark review run --merge " + commit
	}
	return "treemark review run " + commit
}

// Indent sets off a reviewer's text, in which nothing can then drive the terminal.
func Indent(text, prefix string) string {
	var indented strings.Builder
	for line := range strings.Lines(strings.TrimSpace(text)) {
		indented.WriteString(prefix + plaintext.StripControl(strings.TrimSuffix(line, "\n")) + "\n")
	}
	return indented.String()
}
