package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/sys"
)

// sweep removes from a directory all that is neither in the tree nor spared,
// and gives the directories that stay the usual mode. Git's own clean would
// leave sockets, pipes and anything named .git.
func (c *checkout) sweep(dir string, usual fs.FileMode) error {
	onDisk := filepath.Join(c.repo.Root, dir)
	if info, err := os.Lstat(onDisk); err == nil && info.Mode() != usual {
		_ = os.Chmod(onDisk, usual) // If that matters, what follows fails.
	}
	var below []string
	err := removeEntries(onDisk, func(found os.DirEntry) bool {
		name := path.Join(dir, found.Name())
		entry, isTracked := c.listing.Find(name)
		switch {
		case name == ".git", slices.Contains(c.spare, name):
			return false
		case !found.IsDir():
			return !isTracked || entry.Mode == filetree.Directory || entry.Mode == filetree.Gitlink
		case entry.Mode == filetree.Directory, !isTracked && c.sparesBelow(name):
			below = append(below, name)
			return false
		}
		return entry.Mode != filetree.Gitlink
	})
	for _, name := range below {
		err = errors.Join(err, c.sweep(name, usual))
	}
	return err
}

func (c *checkout) sparesBelow(dir string) bool {
	return slices.ContainsFunc(c.spare, func(spared string) bool { return strings.HasPrefix(spared, dir+"/") })
}

// removeEntries removes the unwanted entries of a directory, if there is one.
func removeEntries(dir string, unwanted func(os.DirEntry) bool) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if unwanted(entry) {
			err = errors.Join(err, sys.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

// makeDir creates a directory. A check may have left a link there, and all that follows would reach its target.
func makeDir(dir string) error {
	if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
		if err := os.Remove(dir); err != nil {
			return err
		}
	}
	return os.MkdirAll(dir, 0o777)
}
