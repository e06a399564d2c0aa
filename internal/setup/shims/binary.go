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

// placeBinary links to a program, by default this one, if it is installed on PATH, so that the
// hooks follow upgrades. One that was run from elsewhere is copied.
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
	return os.Rename(temp, Binary(repo))
}
