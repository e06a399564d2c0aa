package snapshot

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/sys"
)

// touched lists the tracked files that were written in any way, even with the
// same content, and the files that were added and are not ignored.
func (s *Snapshot) touched(ctx context.Context, c *checkout) (written, added []string, err error) {
	listed := make(chan error, 1)
	go func() {
		var err error
		added, err = c.repo.Untracked(ctx)
		listed <- err
	}()
	for _, entry := range c.listing.Files {
		if entry.Mode == filetree.Gitlink {
			continue
		}
		if changed, err := sys.ChangeTime(c.repo.Root + "/" + entry.Path); err != nil || !changed.Before(s.since) {
			written = append(written, entry.Path)
		}
	}
	if err := <-listed; err != nil {
		return nil, nil, fmt.Errorf("the snapshot was damaged during the run, so run again: %w", err)
	}
	return written, s.notCarried(c, added), nil
}

func (s *Snapshot) notCarried(c *checkout, paths []string) []string {
	return slices.DeleteFunc(paths, func(file string) bool {
		file = path.Join(c.prefix, file)
		return s.carried.files[file] || glob.List(s.spec.Carry).Match(file) || path.Base(file) == "mage_output_file.go"
	})
}

// Touched reports whether anything but ignored files has been written since the
// snapshot was taken or restored, or HEAD or the index has changed.
func (s *Snapshot) Touched(ctx context.Context) (bool, error) {
	for _, c := range s.checkouts {
		written, added, err := s.touched(ctx, c)
		if err != nil || len(written)+len(added) > 0 {
			return true, err
		}
	}
	s.viewMu.Lock()
	defer s.viewMu.Unlock()
	return slices.ContainsFunc(s.checkouts, (*checkout).headMoved), nil
}

// withChanges calls use with each checkout that now holds another tree.
func (s *Snapshot) withChanges(ctx context.Context, use func(*checkout, *git.Scratch, string) error) error {
	for _, c := range s.checkouts {
		written, added, err := s.touched(ctx, c)
		if err != nil {
			return err
		}
		files := slices.DeleteFunc(append(written, added...), func(path string) bool { return strings.HasSuffix(path, "/") })
		if len(files) == 0 {
			continue
		}
		view, err := c.repo.CopyIndex()
		if err != nil {
			return err
		}
		var tree string
		if err = view.Stage(ctx, files); err == nil {
			tree, err = view.WriteTree(ctx)
		}
		if err == nil && tree != c.listing.ID {
			err = use(c, view, tree)
		}
		view.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

// Patch returns how the snapshot now differs from its tree, or "". Of a long
// difference it returns the two ends.
func (s *Snapshot) Patch(ctx context.Context) (string, error) {
	var patch plaintext.Excerpt
	read := func(diff io.Reader) error {
		_, err := io.Copy(&patch, diff)
		return err
	}
	err := s.withChanges(ctx, func(c *checkout, view *git.Scratch, tree string) error {
		args := git.SmallMemory("-c", "core.quotePath=false", "diff-tree", "-r", "-p", "--no-renames",
			"--src-prefix="+path.Join("a", c.prefix)+"/", "--dst-prefix="+path.Join("b", c.prefix)+"/", c.listing.ID, tree)
		return view.Stream(ctx, nil, read, args...)
	})
	return patch.String(), err
}

// Changes lists the files that now differ from the tree's, submodules aside.
func (s *Snapshot) Changes(ctx context.Context) (changes []git.Change, err error) {
	err = s.withChanges(ctx, func(c *checkout, view *git.Scratch, tree string) (err error) {
		if c.prefix == "." {
			changes, err = view.Diff(ctx, c.listing.ID, tree)
		}
		return err
	})
	return changes, err
}

// Leftovers lists the ignored files that checks have left.
func (s *Snapshot) Leftovers(ctx context.Context) ([]string, error) {
	top := s.checkouts[0]
	out, err := top.repo.Output(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard")
	return s.notCarried(top, git.SplitNUL(out)), err
}

// Restore undoes what [Snapshot.Touched] reports. Ignored files stay, since a
// later check may need them. No check may be running.
func (s *Snapshot) Restore(ctx context.Context) error {
	slot, err := os.OpenRoot(s.slot)
	if err != nil {
		return err
	}
	defer slot.Close()
	for _, c := range s.checkouts {
		written, added, err := s.touched(ctx, c)
		if err != nil {
			return err
		}
		dir, err := filepath.Rel(s.slot, c.repo.Root)
		if err != nil {
			return err
		}
		for _, file := range added {
			if err := slot.RemoveAll(filepath.Join(dir, file)); err != nil {
				return err
			}
		}
		for _, file := range written {
			_ = slot.Remove(filepath.Join(dir, file)) // It may be gone, or below a link, which git replaces.
		}
		if err := c.writeHead(); err != nil {
			return err
		}
		if err := c.reset(ctx); err != nil {
			return err
		}
	}
	return s.stamp()
}
