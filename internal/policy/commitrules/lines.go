package commitrules

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/policy/conventions"
	"github.com/treemark/treemark/internal/report/exit"
	"github.com/treemark/treemark/internal/shell"
)

// listLimit is how many lines a refusal names.
const listLimit = 50

// A Scan is a search of added lines for secrets and conflict markers, running
// in the background. The zero Scan has found nothing.
type Scan struct {
	running sync.WaitGroup
	cancel  func()
	found   []finding
	err     error
}

func start(ctx context.Context, search func(context.Context) ([]finding, error)) *Scan {
	ctx, cancel := context.WithCancel(ctx)
	s := &Scan{cancel: cancel}
	s.running.Go(func() { s.found, s.err = search(ctx) })
	return s
}

// Stop ends a scan whose verdict is no longer wanted.
func (s *Scan) Stop() {
	if s.cancel != nil {
		s.cancel()
	}
}

// cleanKey is where the store says that a tree adds nothing to a commit that the scan would report.
func cleanKey(commit, tree string) string {
	return "scanned " + commit + " " + tree
}

// ScanAhead scans what committing a tree now would add, so that pre-commit need
// not. The result is kept for that pair of commit and tree, and only if it is clean.
func ScanAhead(ctx context.Context, tree *engine.Tree) {
	head := tree.Repo.PeekHead()
	if _, known := tree.Cache.Memo(cleanKey(head, tree.ID)); known || head == "" || tree.InCI {
		return
	}
	found, err := scan(func(visit func(*git.PatchLine)) error { return tree.Objects().TreeLines(ctx, head, tree.ID, visit) })
	if err == nil && len(found) == 0 {
		tree.Cache.SetMemo(cleanKey(head, tree.ID), nil)
	}
}

// ScanStaged starts on what is being committed, unless [ScanAhead] found that
// clean. It takes one git process, but for a first commit, or a merge with
// something to report.
func ScanStaged(ctx context.Context, staged *engine.Tree) *Scan {
	repo := staged.Repo
	if _, known := staged.Cache.Memo(cleanKey(repo.PeekHead(), staged.ID)); known {
		return &Scan{}
	}
	return start(ctx, func(ctx context.Context) ([]finding, error) {
		return newInCommit(ctx, repo, func(base string) ([]finding, error) {
			return scan(func(visit func(*git.PatchLine)) error { return repo.StagedLines(ctx, base, visit) })
		})
	})
}

// MergeHeads returns the commits that are being merged into HEAD.
func MergeHeads(repo *git.Repo) []string {
	heads, _ := os.ReadFile(filepath.Join(repo.GitDir, "MERGE_HEAD"))
	return strings.Fields(string(heads))
}

// newInCommit returns what is found since each parent of the commit being made,
// so a merge does not answer for what it only brings in.
func newInCommit[T comparable](ctx context.Context, repo *git.Repo, since func(base string) ([]T, error)) ([]T, error) {
	found, err := since("HEAD")
	if err != nil { // Asking first whether there is a HEAD would cost every commit a process.
		base, err := repo.HeadOrEmpty(ctx)
		if err != nil {
			return nil, err
		}
		return since(base)
	}
	if len(found) == 0 {
		return nil, nil
	}
	for _, head := range MergeHeads(repo) {
		newToHead, err := since(head)
		if err != nil {
			return nil, err
		}
		found = slices.DeleteFunc(found, func(f T) bool { return !slices.Contains(newToHead, f) })
	}
	return found, nil
}

// ScanSent starts on every commit that a push of tips sends. See [git.Repo.SentLines].
func ScanSent(ctx context.Context, repo *git.Repo, tips, has []string, remote string) *Scan {
	return start(ctx, func(ctx context.Context) ([]finding, error) {
		return scan(func(visit func(*git.PatchLine)) error { return repo.SentLines(ctx, tips, has, remote, visit) })
	})
}

// Verdict waits for the scan, and refuses what it found and settings forbid.
func (s *Scan) Verdict(settings config.Commit) error {
	if !settings.RefusesSecrets() && !settings.RefusesConflictMarkers() {
		return nil
	}
	s.running.Wait()
	if s.err != nil {
		return fmt.Errorf("looking for secrets: %w", s.err)
	}
	found := slices.DeleteFunc(slices.Clone(s.found), func(f finding) bool {
		return f.Rule == secretRule && !settings.RefusesSecrets() ||
			f.Rule == conflictRule && !settings.RefusesConflictMarkers() ||
			settings.Exclude.Match(f.Path)
	})
	if len(found) == 0 {
		return nil
	}
	var text strings.Builder
	for _, f := range found[:min(len(found), listLimit)] {
		fmt.Fprintf(&text, "  %s:%d: %s", plaintext.QuoteIfUnsafe(f.Path), f.Line, f.Message)
		if f.commit != "" {
			text.WriteString(", in commit " + git.Short(f.commit))
		}
		text.WriteString("\n")
	}
	if more := len(found) - listLimit; more > 0 {
		fmt.Fprintf(&text, "  and %d more\n", more)
	}
	exclude := "list the file under exclude in [commit] of " + config.FileName
	oldest := found[len(found)-1].commit
	if oldest == "" {
		return exit.Refusal(fmt.Sprintf("the commit adds lines that must not be published:\n%s%s\n"+
			"For a whole file, %s. Otherwise remove them, then run:\n  git add %s",
			&text, conventions.HowToSuppress(found[0].Rule), exclude, shell.Quote(shell.Operand(found[0].Path))))
	}
	return exit.Refusal(fmt.Sprintf("the push sends lines that must not be published:\n%s"+
		"If they are harmless, %s. If the remote has them already, run `git fetch`.\n"+
		"Otherwise remove them from those commits, since a later one would leave them in the history "+
		"(use --root for a first commit):\n  git rebase --interactive %s~",
		&text, exclude, git.Short(oldest)))
}
