package shims

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/sys"
)

// Binary is where the shims look for Treemark first. It needs no PATH, and no
// worktree that might be deleted.
func Binary(repo *git.Repo) string {
	path := filepath.Join(repo.StateDir(), "bin", "treemark")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	return path
}

// placeBinary puts a program, by default this one, at [Binary]. One that is installed on PATH
// is linked, so that the hooks follow upgrades. Any other is copied.
func placeBinary(ctx context.Context, repo *git.Repo, self string) (err error) {
	if self == "" {
		if self, err = os.Executable(); err != nil {
			return err
		}
	}
	temp := Binary(repo) + ".new"
	if err := errors.Join(os.MkdirAll(filepath.Dir(temp), 0o777), os.RemoveAll(temp)); err != nil {
		return err
	}
	installed, err := exec.LookPath("treemark")
	inWorktree, _ := inRepository(ctx, repo, self)
	if err == nil && sys.RealPath(installed) == sys.RealPath(self) && !inWorktree && runtime.GOOS != "windows" {
		err = os.Symlink(installed, temp)
	} else {
		err = sys.CopyContent(self, temp)
	}
	if err != nil {
		return err
	}
	if runtime.GOOS == "windows" {
		// A program that is running, here or in another worktree's hook, can be moved but not replaced.
		aside := Binary(repo) + ".old"
		_ = os.Remove(aside)
		_ = os.Rename(Binary(repo), aside)
		defer os.Remove(aside)
	}
	return os.Rename(temp, Binary(repo))
}

// removeBinary returns a note in place of an error if the program is this one, which Windows cannot delete.
func removeBinary(repo *git.Repo) (notes []string, err error) {
	dir := filepath.Dir(Binary(repo))
	err = os.RemoveAll(dir)
	if self, _ := os.Executable(); err != nil && runtime.GOOS == "windows" && sys.Within(dir, self) {
		return []string{"Windows cannot delete a program while it runs: delete " + dir + " yourself"}, nil
	}
	return nil, err
}
