package machine

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// The facts about history have these names, or that of a ref or of a directory of refs.
const (
	// ownCommit is the commit that holds the tree, or "" if it is not committed.
	ownCommit = "commit"
	// parentCommits is the parents of that commit, or else of the one that `git commit` would make.
	parentCommits = "parents"
	// CurrentBranch is the name of the branch that is checked out.
	CurrentBranch = "branch"
)

// For returns a fresh machine whose facts about history and filters are those of a tree in objects.
// Commit is the commit that the tree was named by, or "" for a tree on top of HEAD.
func (m *Machine) For(objects *git.Repo, tree, commit string) *Machine {
	fresh := m.Fresh()
	fresh.objects = objects
	fresh.tree = tree
	fresh.commit = commit
	return fresh
}

// A history is the state of the repository around the tree.
type history struct {
	commit, parents, branch string
	// refs gives each ref's commit, or the ref that it points to.
	refs func() (map[string]string, error)
}

// PinHistory reads the history now. Call it before checks run, so that a commit
// or a tag that is made meanwhile is not taken for what they saw.
func (m *Machine) PinHistory(ctx context.Context) {
	if h, err := m.history(ctx); err == nil {
		_, _ = h.refs() // Whatever needs the refs gets the same error.
	}
}

// HistoryRefs names the facts of a pass that looked at the commits under the tree, and at some refs or [CurrentBranch].
// A pass of an uncommitted tree holds for any commit of it on the same parents, so committing reruns nothing.
func (m *Machine) HistoryRefs(ctx context.Context, refs []string) ([]marker.Ref, error) {
	h, err := m.history(ctx)
	if err != nil {
		return nil, err
	}
	names := []string{ownCommit}
	if h.commit == "" {
		names[0] = parentCommits
	}
	var named []marker.Ref
	for _, name := range append(names, refs...) {
		named = append(named, marker.Ref{Kind: marker.History, Name: name})
	}
	return named, nil
}

// UsualRefs lists the refs that a command is taken to use when that cannot be seen.
// All refs would be too many: each commit in another worktree moves one.
func UsualRefs() []string {
	return []string{"refs/tags", "refs/heads/main", "refs/heads/master",
		"refs/remotes/origin/HEAD", "refs/remotes/origin/main", "refs/remotes/origin/master"}
}

func resolveHistory(ctx context.Context, m *Machine, name string) (string, error) {
	h, err := m.history(ctx)
	if err != nil {
		return "", err
	}
	switch name {
	case ownCommit:
		return h.commit, nil
	case parentCommits:
		return h.parents, nil
	case CurrentBranch:
		return marker.Hash(h.branch), nil
	}
	refs, err := h.refs()
	var lines []string
	for ref, value := range refs {
		// Committing the tree moves the current branch, which then counts as where it was before.
		if ref == h.branch && value == h.commit {
			value, _, _ = strings.Cut(h.parents, " ")
		}
		if value != "" && (ref == name || strings.HasPrefix(ref, name+"/")) {
			lines = append(lines, ref+" "+value)
		}
	}
	slices.Sort(lines)
	return marker.Hash(strings.Join(lines, "\n")), err
}

func describeHistory(name string) string {
	switch name {
	case ownCommit, parentCommits:
		return "the commit under the tree changed"
	case CurrentBranch:
		return "another branch is checked out"
	case "refs/tags":
		return "the tags changed"
	}
	return plaintext.QuoteIfUnsafe(name) + " changed"
}

func (m *Machine) history(ctx context.Context) (*history, error) {
	return m.past.Get(struct{}{}, func() (*history, error) {
		h := &history{refs: sync.OnceValues(func() (map[string]string, error) { return m.readRefs(ctx) })}
		var err error
		if h.branch, err = m.headBranch(ctx); err != nil {
			return nil, err
		}
		h.commit, h.parents, err = m.commitOfTree(ctx)
		return h, err
	})
}

func (m *Machine) commitOfTree(ctx context.Context) (commit, parents string, err error) {
	commit = m.commit
	if commit == "" {
		commit = m.repo.PeekHead()
	}
	if commit == "" {
		head, err := m.repo.Commits(ctx, "HEAD")
		if err != nil || head[0].ID == "" {
			return "", "", err
		}
		commit = head[0].ID
	}
	// A commit never changes, so a hook seldom has to ask git.
	header, err := m.remember("commit "+commit, func() (string, error) { return m.commitHeader(ctx, commit) })
	if err != nil {
		return "", "", err
	}
	if tree, parents, _ := strings.Cut(header, " "); tree == m.tree {
		return commit, parents, nil
	}
	merged, _ := os.ReadFile(filepath.Join(m.repo.GitDir, "MERGE_HEAD"))
	return "", strings.Join(append([]string{commit}, strings.Fields(string(merged))...), " "), nil
}

// commitHeader returns a commit's tree and its parents, with spaces between.
func (m *Machine) commitHeader(ctx context.Context, commit string) (string, error) {
	text, err := m.repo.Output(ctx, "cat-file", "commit", commit)
	var ids []string
	for line := range strings.Lines(text) {
		field, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		if field != "tree" && field != "parent" {
			break
		}
		ids = append(ids, id)
	}
	return strings.Join(ids, " "), err
}

// refsAreFiles reports whether refs can be read without git, which would double what a hook costs.
func (m *Machine) refsAreFiles() bool {
	return !sys.Exists(filepath.Join(m.repo.CommonDir, "reftable"))
}

// headBranch returns the full name of the current branch, or "".
func (m *Machine) headBranch(ctx context.Context) (string, error) {
	if !m.refsAreFiles() {
		branch, err := m.repo.Line(ctx, "symbolic-ref", "--quiet", "HEAD")
		if git.Exited(err, 1) {
			return "", nil
		}
		return branch, err
	}
	head, err := os.ReadFile(filepath.Join(m.repo.GitDir, "HEAD"))
	if branch, found := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: "); found {
		return branch, nil
	}
	return "", err
}

func (m *Machine) readRefs(ctx context.Context) (map[string]string, error) {
	if !m.refsAreFiles() {
		lines, err := m.repo.Output(ctx, "for-each-ref", "--format=%(objectname) %(refname)")
		return parseRefs(lines), err
	}
	// Loose refs are read first, as git does, since packing writes packed-refs before it removes them.
	loose := map[string]string{}
	gitDir := os.DirFS(m.repo.CommonDir)
	_ = fs.WalkDir(gitDir, "refs", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, ".lock") {
			return nil //nolint:nilerr // It was removed meanwhile.
		}
		if value, err := fs.ReadFile(gitDir, name); err == nil {
			loose[name] = strings.TrimSpace(string(value))
		}
		return nil
	})
	packed, _ := fs.ReadFile(gitDir, "packed-refs")
	refs := parseRefs(string(packed))
	maps.Copy(refs, loose)
	return refs, nil
}

func parseRefs(lines string) map[string]string {
	refs := map[string]string{}
	for line := range strings.Lines(lines) {
		if id, name, _ := strings.Cut(strings.TrimSpace(line), " "); git.IsID(id) {
			refs[name] = id
		}
	}
	return refs
}
