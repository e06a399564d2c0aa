package snapshot

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/treemark/treemark/internal/git"
)

// A history is the user's refs, and where a checkout stands among them.
type history struct {
	// branch is the full name of the current branch, or "" if HEAD is detached.
	branch string
	packed string
	// symbolic has the target of each ref such as refs/remotes/origin/HEAD.
	symbolic map[string]string
}

// readHistory keeps the user's branch if it is at commit. A commit that is not
// checked out is put on a branch whose tip it is, if there is one.
func readHistory(ctx context.Context, repo *git.Repo, commit string) (history, error) {
	h := history{symbolic: map[string]string{}}
	out, err := repo.Output(ctx, "for-each-ref", "--format=%(objectname):%(refname):%(symref):%(HEAD)",
		"refs/heads", "refs/notes", "refs/remotes", "refs/tags")
	if err != nil {
		return h, err
	}
	var packed strings.Builder
	isAttached := false
	for _, line := range git.SplitLines(out) {
		fields := strings.Split(line, ":")
		id, name, target := fields[0], fields[1], fields[2]
		isCurrent := fields[3] == "*"
		if target != "" {
			h.symbolic[name] = target
			continue
		}
		packed.WriteString(id + " " + name + "\n")
		isAttached = isAttached || isCurrent
		if id == commit && strings.HasPrefix(name, "refs/heads/") && (isCurrent || h.branch == "") {
			h.branch = name
		}
	}
	h.packed = packed.String()
	switch {
	case commit == "":
		unborn, err := repo.HeadBranch(ctx)
		h.branch = "refs/heads/" + unborn
		return h, err
	case !isAttached && h.branch != "":
		head, err := repo.Resolve(ctx, "HEAD")
		if err == nil && head[0] == commit {
			h.branch = ""
		}
		return h, err
	}
	return h, nil
}

// Uncommitted reports whether the tree is no commit's, so that the two views differ.
func (s *Snapshot) Uncommitted() bool { return s.spec.Commit.Tree != s.spec.Listing.ID }

// ShowCommitted makes an uncommitted tree a commit on top of HEAD, or with false
// has it staged on HEAD, as it is at first. No check that cares may be running.
func (s *Snapshot) ShowCommitted(ctx context.Context, committed bool) error {
	s.viewMu.Lock()
	defer s.viewMu.Unlock()
	top := s.checkouts[0]
	if !s.Uncommitted() || committed == (top.head != top.commit.ID) {
		return nil
	}
	if !committed {
		top.head = top.commit.ID
		return top.writeHead()
	}
	if s.ownCommit == "" {
		id, err := s.spec.Repo.CommitTree(ctx, top.listing.ID, strings.Fields(top.commit.ID+" "+top.merging)...)
		if err != nil {
			return err
		}
		top.mirror(s.spec.Repo.Objects).addScratch(id)
		s.ownCommit = id
	}
	top.head = s.ownCommit
	return top.writeHead()
}

// headFiles is the files in the git directory that say what is checked out. One that must not exist is "".
func (c *checkout) headFiles() map[string]string {
	files := map[string]string{"HEAD": c.head + "\n", "MERGE_HEAD": ""}
	if branch := c.history.branch; branch != "" {
		files["HEAD"] = "ref: " + branch + "\n"
		files[branch] = ""
		if c.head != "" {
			files[branch] = c.head + "\n"
		}
	}
	if c.head == c.commit.ID {
		files["MERGE_HEAD"] = c.merging
	}
	return files
}

func (c *checkout) writeHead() error { return c.writeInGitDir(c.headFiles()) }

// headMoved reports whether a check has committed, staged or switched, which would mislead the other checks.
func (c *checkout) headMoved() bool {
	for name, want := range c.headFiles() {
		if text, _ := os.ReadFile(filepath.Join(c.repo.GitDir, name)); string(text) != want {
			return true
		}
	}
	return c.indexChanged()
}

// indexChanged overlooks a mere refresh, such as by git status.
func (c *checkout) indexChanged() bool {
	visible := git.Repo{IndexFile: filepath.Join(c.repo.GitDir, "index")}
	tree := visible.PeekTree()
	return tree != c.listing.ID && tree != c.repo.PeekTree()
}

// writeGitDir replaces all of the git directory but the objects, so that nothing a check did there lasts.
func (c *checkout) writeGitDir(scratch string) error {
	if err := makeDir(c.repo.GitDir); err != nil {
		return err
	}
	if err := removeEntries(c.repo.GitDir, func(entry os.DirEntry) bool { return entry.Name() != "objects" }); err != nil {
		return err
	}
	if err := c.mirror(scratch).update(); err != nil {
		return err
	}
	files := c.headFiles()
	files["config"] = c.config
	files["packed-refs"] = c.history.packed
	files["objects/info/alternates"] = git.Quote(c.source.ObjectDir()) + "\n" + git.Quote(scratch) + "\n"
	for name, target := range c.history.symbolic {
		files[name] = "ref: " + target + "\n"
	}
	for _, name := range []string{"shallow", "info/exclude", "info/attributes"} {
		text, _ := os.ReadFile(filepath.Join(c.source.CommonDir, name))
		files[name] = string(text)
	}
	var err error
	for _, dir := range []string{"refs/heads", "refs/notes", "refs/remotes", "refs/tags", "hooks", "info"} {
		err = errors.Join(err, os.MkdirAll(filepath.Join(c.repo.GitDir, dir), 0o777))
	}
	return errors.Join(err, c.writeInGitDir(files))
}

// writeInGitDir replaces files, and removes those with no content.
func (c *checkout) writeInGitDir(files map[string]string) error {
	root, err := os.OpenRoot(c.repo.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, content := range files {
		name = filepath.Join(".git", name)
		err = errors.Join(err, root.RemoveAll(name))
		if content != "" {
			err = errors.Join(err, root.MkdirAll(filepath.Dir(name), 0o777), root.WriteFile(name, []byte(content), 0o666))
		}
	}
	return err
}
