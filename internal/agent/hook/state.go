package hook

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

func firedFile(repo *git.Repo) string { return filepath.Join(repo.StateDir(), "agent", "fired") }

// LastFired returns when a coding agent last called the hook in this repository.
func LastFired(repo *git.Repo) (time.Time, bool) {
	info, err := os.Stat(firedFile(repo))
	if err != nil {
		return time.Time{}, false
	}
	return info.ModTime(), true
}

func noteFired(repo *git.Repo) {
	if now := time.Now(); os.Chtimes(firedFile(repo), now, now) != nil {
		_ = os.MkdirAll(filepath.Dir(firedFile(repo)), 0o777)
		_ = os.WriteFile(firedFile(repo), nil, 0o666)
	}
}

// A session is what the hook remembers of one conversation: a small file for each fact.
type session struct{ dir string }

// The facts about one worktree.
const (
	factWarned   = "warned"   // the agent has been told that it is on the default branch
	factBaseline = "baseline" // the working tree when its turn began
	factInTurn   = "in-turn"  // it has not stopped since
	factSubagent = "subagent" // the id of the subagent that is at work there
)

// The facts about the whole clone. Those that end in a dash start several names.
const (
	factHolds        = "holds"         // the trees for which the agent has been held in this turn, one a line
	factHooksChecked = "hooks-checked" // it has been told, if the git hooks are missing
	factEdited       = "edited-"       // the root of a worktree that it may have changed in this turn
	factReminded     = "reminded-"     // it has had a reminder
)

func sessionOf(repo *git.Repo, e *event) session { return sessionAt(repo, e, repo.Root) }

func cloneSession(repo *git.Repo, e *event) session { return sessionAt(repo, e, "") }

func sessionAt(repo *git.Repo, e *event, root string) session {
	return session{filepath.Join(repo.StateDir(), "agent", "sessions", marker.Hash(e.Session + "\n" + root)[:20])}
}

func (s session) has(fact string) bool { return sys.Exists(filepath.Join(s.dir, fact)) }

// once records a fact, and reports whether it is new. A hook that cannot remember says nothing.
func (s session) once(fact string) bool { return !s.has(fact) && s.set(fact, "") == nil }

func (s session) forget(fact string) { _ = os.Remove(filepath.Join(s.dir, fact)) }

// all returns the values of the facts whose names start with prefix.
func (s session) all(prefix string) (values []string) {
	entries, _ := os.ReadDir(s.dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			values = append(values, s.get(entry.Name()))
		}
	}
	return values
}

func (s session) get(fact string) string {
	text, _ := os.ReadFile(filepath.Join(s.dir, fact))
	return string(text)
}

func (s session) set(fact, value string) error {
	if os.Mkdir(s.dir, 0o777) == nil {
		s.pruneOthers()
	} else if err := os.MkdirAll(s.dir, 0o777); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.dir, fact), []byte(value), 0o666)
}

func (s session) pruneOthers() {
	const keptFor = 30 * 24 * time.Hour
	entries, _ := os.ReadDir(filepath.Dir(s.dir))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keptFor {
			_ = os.RemoveAll(filepath.Join(filepath.Dir(s.dir), entry.Name()))
		}
	}
}

// tmuxOption is the window option that a status line can show.
const tmuxOption = "@treemark_agent"

// showState sets the tmux option. Outside tmux, it returns the terminal's new title.
func showState(ctx context.Context, e *event, repo *git.Repo) (title *string) {
	var state string
	switch {
	case e.Name == promptSubmit, e.Name == postToolUse:
		state = "working"
	case e.Name == stop, e.Name == notification && e.Notification == "idle_prompt":
		state = "waiting"
	case e.Name == notification && slices.Contains([]string{"permission_prompt", "elicitation_dialog", ""}, e.Notification):
		state = "attention"
	case e.Name != sessionEnd:
		return nil
	}
	if pane := os.Getenv("TMUX_PANE"); pane != "" && os.Getenv("TMUX") != "" {
		args := []string{"set-option", "-w", "-t", pane, tmuxOption, state}
		if state == "" {
			args = []string{"set-option", "-w", "-u", "-t", pane, tmuxOption}
		}
		_ = exec.CommandContext(ctx, "tmux", args...).Run() // Only a decoration is at stake.
		return nil
	}
	if state != "" {
		state = plaintext.QuoteIfUnsafe(filepath.Base(repo.Root)) + ": " + state
	}
	return &state
}
