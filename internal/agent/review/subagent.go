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

	"github.com/treemark/treemark/internal/agent/unsaved"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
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

// Heads names the commits that are checked out in the worktrees of a repository. It starts no process.
func Heads(repo *git.Repo) []string {
	heads := []string{"HEAD", "main-worktree/HEAD"}
	for _, linked := range unsaved.LinkedWorktrees(repo.CommonDir) {
		heads = append(heads, "worktrees/"+filepath.Base(linked.GitDir)+"/HEAD")
	}
	return heads
}

// A position is where one worktree's HEAD was when the review began.
type position struct {
	Root  string `json:"root"`
	Head  string `json:"head"`
	Moves int    `json:"moves"` // the length of HEAD's reflog
}

// A beginning is the repository as it was when the review began.
type beginning struct {
	// Subject is the commit that is under review, unless the report names another worktree's.
	Subject   string     `json:"subject"`
	Worktrees []position `json:"worktrees"`
}

func positionOf(ctx context.Context, root string) (position, error) {
	repo, err := git.Open(ctx, root)
	if err != nil {
		return position{}, err
	}
	moves, err := repo.Reflog(ctx, "HEAD")
	if err != nil {
		return position{}, err
	}
	head, err := repo.Commit(ctx, "HEAD")
	return position{Root: root, Head: head.ID, Moves: len(moves)}, err
}

// Begin notes where HEAD is in each worktree, and returns what the subagent needs to know.
func (s Subagent) Begin(ctx context.Context) (string, error) {
	repo := s.Engine.Repo
	own, err := positionOf(ctx, repo.Root)
	if err != nil {
		return "", err
	}
	worktrees, err := repo.AllWorktrees(ctx)
	if err != nil {
		return "", err
	}
	began := beginning{Subject: own.Head, Worktrees: []position{own}}
	for _, worktree := range worktrees {
		if other, err := positionOf(ctx, worktree.Path); err == nil && worktree.Path != repo.Root {
			began.Worktrees = append(began.Worktrees, other)
		}
	}
	instructions, err := s.chooseSubject(ctx, &began)
	if err != nil {
		return "", err
	}
	text, err := json.Marshal(began)
	if err != nil {
		return "", err
	}
	_ = os.Remove(s.notes + ".report")
	if err := errors.Join(os.MkdirAll(filepath.Dir(s.notes), 0o777), os.WriteFile(s.notes, text, 0o666)); err != nil {
		return "", err
	}
	s.log(began.Subject, s.Reviewer, "started")
	return instructions + "\n" + ending(true), nil
}

// chooseSubject takes the subagent's own HEAD, unless only one other worktree has anything to review.
func (s Subagent) chooseSubject(ctx context.Context, began *beginning) (instructions string, err error) {
	candidates := began.Worktrees
	if len(candidates) > 1 {
		trunk, err := s.Engine.Repo.Trunk(ctx, "")
		if err != nil {
			return "", err
		}
		base := cmp.Or(trunk.Remote, trunk.Local)
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(p position) bool {
			beyond, err := s.Engine.Repo.CommitsNotIn(ctx, base, []string{p.Head})
			return err == nil && len(beyond) == 0
		})
	}
	prompt := "`treemark review prompt " + s.Reviewer + "`"
	if len(candidates) == 0 || len(candidates) == 1 && candidates[0].Head == began.Subject {
		return "The commit under review is " + began.Subject + ". " + prompt +
			" prints what to look for, and the change.", nil
	}
	if len(candidates) == 1 {
		began.Subject = candidates[0].Head
	}
	instructions = "The commit under review is the HEAD of the worktree that your task names. " +
		"Run there, " + prompt + " prints what to look for, and the change. These have commits to review:"
	for _, candidate := range candidates {
		instructions += "\n  " + candidate.Head + " in " + plaintext.QuoteIfUnsafe(candidate.Root)
	}
	return instructions, nil
}

// inputOf returns the briefs that the subagent may have read: its subject's, and those of the commits that it mentions.
func (s Subagent) inputOf(ctx context.Context, began beginning, said string) (input string) {
	commits := []string{cmp.Or(began.Subject, "HEAD")}
	for _, worktree := range began.Worktrees {
		if strings.Contains(strings.ToLower(said), worktree.Head[:min(len(worktree.Head), shortestID)]) {
			addOnce(&commits, worktree.Head)
		}
	}
	for _, commit := range commits {
		if branch, err := s.Branch(ctx, commit); err == nil {
			brief, _ := branch.BriefFor(ctx, s.Reviewer)
			input += brief.Text
		}
	}
	return input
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

	input := s.inputOf(ctx, began, lastMessage+string(handedBack))
	verdict := Verdict{Commit: began.Subject, Reviewer: s.Reviewer,
		Report: chooseReport(lastMessage, string(handedBack), input)}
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
	commit := &Commit{Step: git.Step{Commit: git.Commit{ID: verdict.Commit}},
		Verdicts: map[string]Verdict{s.Reviewer: verdict}}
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

// stayedOn fails unless some worktree's HEAD was on the commit from the beginning until now.
func (b beginning) stayedOn(ctx context.Context, commit string) error {
	if b.Subject == "" {
		return errors.New("the hook did not see the review begin: run `treemark init --agents` to hook SubagentStart")
	}
	err := fmt.Errorf("it names %s, but HEAD was on %s when the review began", git.Short(commit), git.Short(b.Subject))
	for _, worktree := range b.Worktrees {
		if err != nil && worktree.Head == commit {
			err = worktree.stayed(ctx)
		}
	}
	return err
}

func (p position) stayed(ctx context.Context) error {
	repo, err := git.Open(ctx, p.Root)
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
	case len(moves) == 0 || len(moves) < p.Moves:
		return errors.New("HEAD's reflog is off or was cut, so a move cannot be ruled out: " +
			"set core.logAllRefUpdates to true, and review again")
	case head.ID != p.Head || slices.ContainsFunc(moves[:len(moves)-p.Moves], func(id string) bool { return id != p.Head }):
		return errors.New("HEAD moved during the review")
	}
	return nil
}
