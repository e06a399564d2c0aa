package engine

import (
	"context"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/filetree"
)

// view is how the job is to find a tree that is not committed, or "" if it does not care.
func (j *job) view() string {
	if j.ReadOnly && j.settings.View == "" {
		return ""
	}
	return j.settings.GitView()
}

// A viewGate lets jobs run together only if they want the same view. Its zero value is open.
type viewGate struct {
	mu      sync.Mutex
	view    string
	holders int
	// empty is closed when the last holder leaves.
	empty chan struct{}
}

func (g *viewGate) enter(ctx context.Context, view string) (leave func(), err error) {
	if view == "" {
		return func() {}, nil
	}
	for {
		wait := g.join(view)
		if wait == nil {
			return g.leave, nil
		}
		select {
		case <-wait:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// join returns nil if the caller now holds the view, or else what to wait for.
func (g *viewGate) join(view string) <-chan struct{} {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.holders == 0 {
		g.view = view
		g.empty = make(chan struct{})
	}
	if g.view != view {
		return g.empty
	}
	g.holders++
	return nil
}

func (g *viewGate) leave() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.holders--
	if g.holders == 0 {
		close(g.empty)
	}
}

var (
	// asksIfClean is a command whose answer is another when changes are staged.
	asksIfClean = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\bgit\b.*\s(status\b|diff(-index)?\s.*\bHEAD([^~^.]|$)|describe\s.*--dirty)`)
	})
	// saysNotClean is how git and other programs report staged changes.
	saysNotClean = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^[AMDR]  \S|Changes to be committed|(?i:\b(dirty|uncommitted|not clean)\b)`)
	})
)

// viewHint is for a command that may have failed only because the tree is staged and not committed.
func (x *jobExec) viewHint(output string) string {
	line := x.job.settings.Run
	if line == "" || x.job.view() != checks.ViewStaged || x.job.settings.View != "" || !x.snapshot.Uncommitted() {
		return ""
	}
	if !saysNotClean().MatchString(output) && !asksIfClean().MatchString(line+"\n"+output+x.scriptsOf(line)) {
		return ""
	}
	return "This check sees your changes as staged, as a pre-commit hook does. If it wants a clean `git status`, " +
		"set view = \"committed\" under [checks." + x.job.Name + "].\n"
}

// scriptsOf returns the text of the tracked scripts and the Makefile that a line runs.
func (x *jobExec) scriptsOf(line string) string {
	var text strings.Builder
	for word := range strings.FieldsSeq(line) {
		if word == "make" {
			word = "Makefile"
		}
		entry, isTracked := x.facts.listing.Find(path.Join(x.job.settings.WorkDir(), word))
		if isTracked && entry.Mode.Regular() {
			// Without the text there is merely no hint.
			_ = x.facts.ReadFiles(context.Background(), []filetree.Entry{entry}, func(_ filetree.Entry, script []byte) error {
				text.WriteString("\n" + string(script))
				return nil
			})
		}
	}
	return text.String()
}
