package worktree

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/machine"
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

// carried lists the ignored files that carry names: all of them, or only those that are not in a carried directory.
func carried(ctx context.Context, repo *git.Repo, carry []string, withDirs bool) ([]string, error) {
	var all []string
	for _, pattern := range carry {
		dirs, files, err := machine.Matching(repo.Root, pattern)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			inDir := func(dir string) bool { return strings.HasPrefix(file, dir+"/") }
			if withDirs || !slices.ContainsFunc(dirs, inDir) {
				all = append(all, file)
			}
		}
	}
	if len(all) == 0 {
		return nil, nil
	}
	return repo.Ignored(ctx, all)
}

// copyIgnored copies what .worktreeinclude and carry name. It never replaces
// a file, so it is safe for a worktree that is in use.
func copyIgnored(ctx context.Context, repo *git.Repo, carry []string, to string) error {
	files, err := included(ctx, repo, repo.Root)
	if err != nil {
		return err
	}
	needed, err := carried(ctx, repo, carry, true)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range append(files, needed...) {
		if _, absent := root.Lstat(file); os.IsNotExist(absent) {
			err = cmp.Or(ctx.Err(), copyFile(root, file, filepath.Join(repo.Root, file)))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// copyFile keeps a link pointing at the same thing, if that is outside the checkout.
func copyFile(root *os.Root, file, from string) error {
	target, err := os.Readlink(from)
	if err == nil && !filepath.IsAbs(target) && !filepath.IsLocal(filepath.Join(filepath.Dir(file), target)) {
		return sys.LinkInto(root, file, filepath.Join(filepath.Dir(from), target))
	}
	return sys.CopyInto(root, file, from)
}

// editedCopies lists the copies of ignored files that were edited in the worktree at path.
// A carried directory, such as node_modules, is left out: a tool fills it.
func editedCopies(ctx context.Context, main, path string) ([]string, error) {
	repo := git.At(path, git.DirOf(path), nil)
	// The main worktree may be bare, or on a branch without the lists.
	files, err := included(ctx, repo, main, path)
	if err != nil {
		return nil, err
	}
	var carry []string
	for _, dir := range []string{main, path} {
		if cfg, err := settings.OnDisk(dir); err == nil {
			carry = append(carry, cfg.Carry...)
		}
	}
	single, err := carried(ctx, repo, carry, false)
	files = slices.Compact(slices.Sorted(slices.Values(append(files, single...))))
	reference := filepath.Join(repo.GitDir, readyFile)
	if !sys.Exists(reference) {
		reference = filepath.Join(repo.GitDir, "commondir") // Git writes it once.
	}
	return slices.DeleteFunc(files, func(file string) bool {
		return !editedSince(reference, filepath.Join(path, file), filepath.Join(main, file))
	}), err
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
