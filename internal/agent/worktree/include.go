package worktree

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/sys"
)

const includeFile = ".worktreeinclude"

// included lists the ignored files of a worktree that the .worktreeinclude in any of dirs names.
func included(ctx context.Context, repo *git.Repo, dirs ...string) ([]string, error) {
	var lists []string
	for _, dir := range dirs {
		if _, err := os.Stat(filepath.Join(dir, includeFile)); !os.IsNotExist(err) {
			lists = append(lists, "--exclude-from="+filepath.Join(dir, includeFile))
		}
	}
	if lists == nil {
		return nil, nil
	}
	out, err := repo.Output(ctx, append([]string{"ls-files", "-z", "--others", "--ignored"}, lists...)...)
	if err != nil {
		return nil, err
	}
	isRepository := func(path string) bool { return strings.HasSuffix(path, "/") }
	return repo.Ignored(ctx, slices.DeleteFunc(git.SplitNUL(out), isRepository))
}

// copyIncluded never replaces a file, so it is safe for a worktree that is in use.
func copyIncluded(ctx context.Context, repo *git.Repo, to string) error {
	files, err := included(ctx, repo, repo.Root)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range files {
		if _, absent := root.Lstat(file); os.IsNotExist(absent) {
			err = errors.Join(err, sys.CopyInto(root, file, filepath.Join(repo.Root, file)))
		}
	}
	return err
}

// editedSince reports whether a copy was written after a reference file, and differs from its original.
func editedSince(reference, copied, original string) bool {
	created, err := os.Stat(reference)
	info, infoErr := os.Lstat(copied)
	if err != nil || infoErr != nil || !info.Mode().IsRegular() || info.ModTime().Before(created.ModTime()) {
		return false
	}
	ours, _ := os.ReadFile(copied)
	theirs, err := os.ReadFile(original)
	return err != nil || !bytes.Equal(ours, theirs)
}
