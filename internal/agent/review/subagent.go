package review

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/marker"
)

// A Subagent is one run of a subagent of the coding agent.
type Subagent struct {
	*Reviews
	// Reviewer is the reviewer that it is, or "".
	Reviewer string
	notes    string // the path of what is noted while it runs
}

// Subagent returns the run with the host's id, of the subagent with this name.
func (r *Reviews) Subagent(id, name string) Subagent {
	s := Subagent{Reviews: r, notes: filepath.Join(r.dir, "subagents", marker.Hash(id)[:20])}
	for reviewer, settings := range r.Config.Reviewers {
		if settings.Agent == name && name != "" {
			s.Reviewer = reviewer
		}
	}
	return s
}

// A beginning is the worktree as it was when the review began.
type beginning struct {
	Root  string `json:"root"`
	Head  string `json:"head"`
	Moves int    `json:"moves"` // the length of HEAD's reflog
}

// Begin notes where HEAD is, and returns what the subagent needs to know.
func (s Subagent) Begin(ctx context.Context) (string, error) {
	repo := s.Engine.Repo
	moves, err := repo.Reflog(ctx, "HEAD")
	if err != nil {
		return "", err
	}
	head, err := repo.Commit(ctx, "HEAD")
	if err != nil {
		return "", err
	}
	text, err := json.Marshal(beginning{Root: repo.Root, Head: head.ID, Moves: len(moves)})
	if err != nil {
		return "", err
	}
	_ = os.Remove(s.notes + ".report")
	if err := errors.Join(os.MkdirAll(filepath.Dir(s.notes), 0o777), os.WriteFile(s.notes, text, 0o666)); err != nil {
		return "", err
	}
	s.log(head.ID, s.Reviewer, "started")
	return fmt.Sprintf("The commit under review is %s. `treemark review prompt %s` prints what to look for, and the change.\n%s", head.ID, s.Reviewer, ending(true)), nil
}

// HandBack keeps the report that a running reviewer returns through a tool.
func (s Subagent) HandBack(report string) error {
	if _, err := os.Stat(s.notes); err != nil && s.Reviewer == "" {
		return nil // It is some other subagent.
	}
	return errors.Join(os.MkdirAll(filepath.Dir(s.notes), 0o777), os.WriteFile(s.notes+".report", []byte(report), 0o600))
}

// End turns the subagent's report into a verdict, and returns a line that says what came of it.
func (s Subagent) End(ctx context.Context, lastMessage string) (string, error) {
	var began beginning
	if text, err := os.ReadFile(s.notes); err == nil {
		_ = json.Unmarshal(text, &began)
	}
	handedBack, _ := os.ReadFile(s.notes + ".report")
	defer os.Remove(s.notes)
	defer os.Remove(s.notes + ".report")

	var input string
	if line, err := s.Branch(ctx, cmp.Or(began.Head, "HEAD")); err == nil {
		brief, _ := line.BriefFor(ctx, s.Reviewer)
		input = brief.Text
	}
	verdict := Verdict{Commit: began.Head, Reviewer: s.Reviewer, Report: chooseReport(lastMessage, string(handedBack), input)}
	var err error
	if verdict.Result, err = verdictIn(verdict.Report, input); err != nil {
		verdict.Reason = err.Error()
	}
	named, doubt := s.commitNamed(ctx, verdict.Report, input)
	if doubt == nil {
		verdict.Commit = named
	}
	if verdict.Result == Approve && doubt == nil {
		doubt = began.stayedOn(ctx, named)
	}
	// Any other result only holds a push back, so it needs no more than a commit to be filed under.
	if verdict.Result == Approve && doubt != nil || verdict.Commit == "" {
		why := fmt.Sprintf("its report (%s) earns no marker: %v", verdict.Result, doubt)
		s.log(verdict.Commit, s.Reviewer, why)
		return s.Reviewer + ": " + why, nil
	}
	commit := &Commit{Step: git.Step{Commit: git.Commit{ID: verdict.Commit}}, Verdicts: map[string]Verdict{s.Reviewer: verdict}}
	return State{Requirement: Requirement{Reviewer: s.Reviewer, Commit: commit}}.String(), s.record(verdict)
}

// chooseReport takes the last message, unless that only sums up a report that was handed back.
func chooseReport(lastMessage, handedBack, input string) string {
	result, err := verdictIn(lastMessage, input)
	_, unnamed := reviewedIn(lastMessage, input)
	switch {
	case handedBack == "", handedBack == lastMessage:
		return lastMessage
	case errors.Is(err, errNoVerdict), result == Approve && unnamed != nil:
		return handedBack
	}
	return handedBack + "\n\n" + lastMessage
}

func (s Subagent) commitNamed(ctx context.Context, report, input string) (string, error) {
	id, err := reviewedIn(report, input)
	if err != nil {
		return "", err
	}
	commit, err := s.Engine.Repo.Commit(ctx, id)
	if err != nil || !strings.HasPrefix(commit.ID, id) { // A branch or a tag may be named like an id.
		return "", fmt.Errorf("REVIEWED: %s does not name exactly one commit", id)
	}
	return commit.ID, nil
}

// stayedOn fails unless the worktree's HEAD was on the commit from the beginning until now.
func (b beginning) stayedOn(ctx context.Context, commit string) error {
	if b.Head == "" {
		return errors.New("the hook did not see the review begin: run `treemark init --agents` to hook SubagentStart")
	}
	if b.Head != commit {
		return fmt.Errorf("it names %s, but HEAD was on %s when the review began", git.Short(commit), git.Short(b.Head))
	}
	repo, err := git.Open(ctx, b.Root)
	if err != nil {
		return err
	}
	head, err := repo.Commit(ctx, "HEAD")
	if err != nil {
		return err
	}
	moves, err := repo.Reflog(ctx, "HEAD")
	switch {
	case err != nil:
		return err
	case len(moves) == 0 || len(moves) < b.Moves:
		return errors.New("HEAD's reflog is off or was cut, so a move cannot be ruled out: set core.logAllRefUpdates to true, and review again")
	case head.ID != commit || slices.ContainsFunc(moves[:len(moves)-b.Moves], func(id string) bool { return id != commit }):
		return errors.New("HEAD moved during the review")
	}
	return nil
}
