package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/treemark/treemark/internal/agent/unsaved"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/sys"
)

// Files in a worktree's git directory.
const (
	nameFile    = "treemark-name"    // holds the name that it was asked for by
	unreadyFile = "treemark-unready" // is there until its ignored files are copied and its setup has passed
	readyFile   = "treemark-ready"   // has the time at which its setup ended
)

// pathOf returns where the worktree with a name is, or else where it would go.
// It goes by git's records, so it also finds one that was made in another place.
func pathOf(repo *git.Repo, name string) (string, error) {
	dirName, err := Sanitise(name)
	if err != nil {
		return "", err
	}
	for _, linked := range unsaved.LinkedWorktrees(repo.CommonDir) {
		// A copy of a clone also lists the original's worktrees.
		gitDir := git.DirOf(linked.Path)
		isForeign := gitDir != "" && sys.RealPath(gitDir) != linked.GitDir
		if isOurs(linked) && !isForeign && filepath.Base(linked.Path) == dirName {
			return linked.Path, nil
		}
	}
	parent, err := sys.DataDir("worktrees")
	if err != nil {
		return "", err
	}
	return filepath.Join(parent, repo.UniqueName(), dirName), nil
}

// isOurs reports whether a worktree has a name, or a path of the form treemark/worktrees/REPOSITORY/NAME.
func isOurs(linked unsaved.Linked) bool {
	parent := filepath.ToSlash(filepath.Dir(filepath.Dir(linked.Path)))
	return strings.HasSuffix(parent, "/treemark/worktrees") || sys.Exists(filepath.Join(linked.GitDir, nameFile))
}

// locate returns the path of a worktree that is given by its name or its path.
func locate(repo *git.Repo, nameOrPath string) (string, error) {
	if filepath.IsAbs(nameOrPath) {
		return sys.RealPath(filepath.Clean(nameOrPath)), nil
	}
	path, err := pathOf(repo, nameOrPath)
	if err != nil || filepath.Base(path) == nameOrPath {
		return path, err
	}
	return path, requireName(adminDir(repo, path), nameOrPath)
}

// claimName records a worktree's name. Several names sanitise to one
// directory, and only the first may have it.
func claimName(path, name string) error {
	gitDir := git.DirOf(path)
	if err := requireName(gitDir, name); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(gitDir, nameFile), []byte(name), 0o666)
}

func requireName(gitDir, name string) error {
	if gitDir == "" {
		return nil
	}
	owner, _ := os.ReadFile(filepath.Join(gitDir, nameFile))
	if len(owner) > 0 && string(owner) != name {
		return fmt.Errorf("%q would be the same directory as the worktree %q: use that name, or choose another", name, owner)
	}
	return nil
}

// adminDir returns the git directory of the worktree at path, even if path has gone, or "".
func adminDir(repo *git.Repo, path string) string {
	for _, linked := range unsaved.LinkedWorktrees(repo.CommonDir) {
		if linked.Path == path {
			return linked.GitDir
		}
	}
	return ""
}

// lockName makes the processes that work on one worktree take turns.
func lockName(ctx context.Context, repo *git.Repo, path string) (*sys.Lock, error) {
	dir := filepath.Join(repo.StateDir(), "agent", "locks")
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	for ctx.Err() == nil {
		lock, err := sys.TryLock(filepath.Join(dir, filepath.Base(path)))
		if !errors.Is(err, sys.ErrLocked) {
			return lock, err
		}
		time.Sleep(50 * time.Millisecond)
	}
	return nil, ctx.Err()
}

// Reconnect points the agents' worktrees at the clone again, after that has moved.
func Reconnect(repo *git.Repo) (err error) {
	for _, linked := range unsaved.LinkedWorktrees(repo.CommonDir) {
		info, statErr := os.Lstat(filepath.Join(linked.Path, ".git"))
		if statErr == nil && info.Mode().IsRegular() && git.DirOf(linked.Path) == "" && isOurs(linked) {
			err = errors.Join(err, writeLink(linked.Path, linked.GitDir))
		}
	}
	return err
}

func writeLink(path, gitDir string) error {
	return os.WriteFile(filepath.Join(path, ".git"), []byte("gitdir: "+filepath.ToSlash(gitDir)+"\n"), 0o666)
}

// reviveIfVanished brings back a deleted worktree from its index and HEAD,
// which git still holds, and which may be the only trace of some work.
func reviveIfVanished(ctx context.Context, repo *git.Repo, path string) error {
	gitDir := adminDir(repo, path)
	if gitDir == "" || sys.Exists(filepath.Join(path, ".git")) {
		return nil
	}
	if sys.Exists(filepath.Join(gitDir, "locked")) { // as for a disk that is not always there
		return fmt.Errorf("%s is locked and missing: bring it back, or run `git worktree unlock` on it",
			plaintext.QuoteIfUnsafe(path))
	}
	if err := os.MkdirAll(path, 0o777); err != nil {
		return err
	}
	// Without --force, git leaves alone whatever files have survived, and exits with 1.
	_, err := git.At(path, gitDir, nil).Output(ctx, "checkout-index", "--all", "--quiet", "--index")
	if err != nil && !git.Exited(err, 1) {
		return err
	}
	// The link comes last, so that a run that is cut short is taken up again.
	return errors.Join(os.WriteFile(filepath.Join(gitDir, unreadyFile), nil, 0o666), writeLink(path, gitDir))
}
