package git

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"strings"
)

// Enclosing is [Open] for a caller that can do without a repository. It never
// runs git, and returns nil unless dir is in an ordinary working tree.
func Enclosing(dir string) *Repo {
	dir, err := filepath.EvalSymlinks(dir)
	if probe := (&Repo{Root: dir}); err != nil || !filepath.IsAbs(dir) || !probe.locate() {
		return nil
	}
	repo, _ := Open(context.Background(), dir)
	return repo
}

// From returns a copy of r whose commands run in dir, and so read pathspecs from there.
func (r *Repo) From(dir string) *Repo {
	c := *r
	c.Root = dir
	return &c
}

// HeadBranch returns the short name of the branch that is checked out, or "" if HEAD is detached.
func (r *Repo) HeadBranch(ctx context.Context) (string, error) {
	ref, err := r.Line(ctx, "symbolic-ref", "--quiet", "HEAD")
	if Exited(err, 1) {
		return "", nil
	}
	return strings.TrimPrefix(ref, "refs/heads/"), err
}

// A Trunk is the default branch. Each field is "" if this clone has no such thing.
type Trunk struct {
	Name   string // such as "main"
	Remote string // its remote-tracking ref
	Local  string // its ref under refs/heads/
}

// Trunk finds the default branch of a remote, as [Repo.DefaultBranch] names
// them. If that one's is not known it takes the usual remote's, and then a
// local branch with one of the usual names.
func (r *Repo) Trunk(ctx context.Context, remote string) (t Trunk, err error) {
	if t.Remote, err = r.DefaultBranch(ctx, remote); err == nil && t.Remote == "" && remote != "" {
		t.Remote, err = r.DefaultBranch(ctx, "")
	}
	if err != nil {
		return t, err
	}
	refs := []string{"refs/heads/main", "refs/heads/master", "refs/heads/trunk"}
	if t.Remote != "" {
		_, t.Name, _ = strings.Cut(strings.TrimPrefix(t.Remote, "refs/remotes/"), "/")
		refs = []string{"refs/heads/" + t.Name}
	}
	ids, err := r.Resolve(ctx, refs...)
	for i, id := range ids {
		if id != "" {
			t.Name, t.Local = strings.TrimPrefix(refs[i], "refs/heads/"), refs[i]
			break
		}
	}
	return t, err
}

// A Worktree is one entry of `git worktree list`.
type Worktree struct {
	Path   string
	Branch string // its short name, or "" if HEAD is detached
}

// AllWorktrees lists the repository's worktrees, the main one first.
func (r *Repo) AllWorktrees(ctx context.Context) (worktrees []Worktree, err error) {
	out, err := r.Output(ctx, "worktree", "list", "--porcelain", "-z")
	for _, line := range SplitNUL(out) {
		if path, ok := strings.CutPrefix(line, "worktree "); ok {
			worktrees = append(worktrees, Worktree{Path: filepath.FromSlash(path)})
		} else if branch, ok := strings.CutPrefix(line, "branch refs/heads/"); ok {
			worktrees[len(worktrees)-1].Branch = branch
		}
	}
	return worktrees, err
}

// RefNames lists the full names of the refs that match for-each-ref patterns.
func (r *Repo) RefNames(ctx context.Context, patterns ...string) ([]string, error) {
	out, err := r.Output(ctx, append([]string{"for-each-ref", "--format=%(refname)", "--"}, patterns...)...)
	return SplitLines(out), err
}

// Name is the main worktree's name, in characters that no tool minds.
func (r *Repo) Name() string {
	dir := r.CommonDir
	if strings.HasPrefix(filepath.Base(dir), ".") {
		dir = filepath.Dir(dir)
	}
	name := strings.Map(func(r rune) rune {
		if strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._", r) {
			return r
		}
		return '-'
	}, strings.TrimSuffix(filepath.Base(dir), ".git"))
	if name = strings.Trim(name[:min(len(name), 60)], "-._"); name == "" {
		return "repo"
	}
	return name
}

// UniqueName is [Repo.Name] with a suffix that tells this clone from others.
func (r *Repo) UniqueName() string {
	sum := sha256.Sum256([]byte(r.CommonDir))
	return r.Name() + "-" + hex.EncodeToString(sum[:5])
}

// StateDir is where Treemark keeps all that the worktrees of a repository share.
func (r *Repo) StateDir() string { return filepath.Join(r.CommonDir, "treemark") }
