package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/sys"
)

// nameFile, in a worktree's git directory, holds the name that it was asked for by.
const nameFile = "treemark-name"

// pathOf returns where the worktree with a name is, or else where it would go.
// It asks git, so it also finds one that was made in another place.
func pathOf(repo *git.Repo, worktrees []git.Worktree, name string) (string, error) {
	dirName, err := Sanitise(name)
	if err != nil {
		return "", err
	}
	for _, worktree := range worktrees {
		if isOurs(worktree.Path) && filepath.Base(worktree.Path) == dirName {
			return worktree.Path, nil
		}
	}
	parent, err := sys.DataDir("worktrees")
	if err != nil {
		return "", err
	}
	return filepath.Join(parent, repo.UniqueName(), dirName), nil
}

// isOurs reports whether a path has the form treemark/worktrees/REPOSITORY/NAME.
func isOurs(path string) bool {
	parent := filepath.Dir(filepath.Dir(path))
	return strings.HasSuffix(filepath.ToSlash(parent), "/treemark/worktrees")
}

// locate returns the path of a worktree that is given by its name or its path.
func locate(repo *git.Repo, worktrees []git.Worktree, nameOrPath string) (string, error) {
	if filepath.IsAbs(nameOrPath) {
		if resolved, err := filepath.EvalSymlinks(nameOrPath); err == nil {
			return resolved, nil
		}
		return filepath.Clean(nameOrPath), nil
	}
	path, err := pathOf(repo, worktrees, nameOrPath)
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
	parent := filepath.Join(repo.CommonDir, "worktrees")
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		dir := filepath.Join(parent, entry.Name())
		text, _ := os.ReadFile(filepath.Join(dir, "gitdir"))
		link := filepath.FromSlash(strings.TrimRight(string(text), "\r\n"))
		if !filepath.IsAbs(link) {
			link = filepath.Join(dir, link)
		}
		if filepath.Dir(link) == path {
			return dir
		}
	}
	return ""
}

// reviveIfVanished brings back a deleted worktree from its index and HEAD,
// which git still holds, and which may be the only trace of some work.
func reviveIfVanished(ctx context.Context, repo *git.Repo, path string) error {
	link := filepath.Join(path, ".git")
	if _, err := os.Lstat(link); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	gitDir := adminDir(repo, path)
	if gitDir == "" {
		return nil
	}
	if err := os.MkdirAll(path, 0o777); err != nil {
		return err
	}
	if err := os.WriteFile(link, []byte("gitdir: "+filepath.ToSlash(gitDir)+"\n"), 0o666); err != nil {
		return err
	}
	// Without --force, git leaves alone whatever files have survived.
	_, err := git.At(path, gitDir, nil).Output(ctx, "checkout-index", "--all", "--quiet", "--index")
	if git.Exited(err, 1) {
		return nil
	}
	return err
}
