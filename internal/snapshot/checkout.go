package snapshot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// maxPointer is the size that every LFS pointer stays below.
const maxPointer = 1024

// A checkout is one repository in a snapshot: the tree's own or a submodule's.
type checkout struct {
	prefix  string // its place in the snapshot
	source  *git.Repo
	listing *filetree.Listing
	commit  git.Commit
	merging string   // the text of MERGE_HEAD, if the tree is the result of a merge under way
	spare   []string // carried directories, which sweeping leaves alone

	// repo works on an index that is kept outside the tree, where a check
	// cannot tell git to overlook a file.
	repo       *git.Repo
	head       string // the commit that HEAD names now, if any
	history    history
	config     string
	submodules []git.Submodule
	// state changes when files must be written anew although their blobs are the same.
	state string
}

func (s *Snapshot) checkOut(ctx context.Context, c *checkout) error {
	dir := filepath.Join(s.Dir, c.prefix)
	index := s.Private("index-" + marker.Hash(c.prefix))
	c.repo = git.At(dir, filepath.Join(dir, ".git"), s.Lock).With("GIT_INDEX_FILE=" + index)
	c.repo.IndexFile = index
	c.repo.CommonDir = c.repo.GitDir // Whatever the last run left there says.
	c.head = c.commit.ID
	s.checkouts = append(s.checkouts, c)

	attributes, err := s.spec.Machine.Attributes(ctx)
	if err != nil {
		return err
	}
	if err := c.readSource(ctx, attributes); err != nil {
		return err
	}
	isNew, err := c.discardIfOutdated()
	if err != nil {
		return err
	}
	if err := c.writeGitDir(s.spec.Repo.Objects); err != nil {
		return err
	}
	newDir, err := os.Stat(filepath.Join(c.repo.GitDir, "refs"))
	if err != nil {
		return err
	}
	if err := c.sweep(".", newDir.Mode()); err != nil {
		return err
	}
	if err := c.reset(ctx); err != nil {
		return err
	}
	if !isNew {
		if err := c.filterAgain(ctx, attributes); err != nil {
			return err
		}
	}
	for _, submodule := range c.submodules {
		if err := s.checkOutSubmodule(ctx, c, submodule); err != nil {
			return err
		}
	}
	return nil
}

// readSource asks the user's repository all that the checkout needs to know.
func (c *checkout) readSource(ctx context.Context, attributes string) error {
	var group errgroup.Group
	group.Go(func() (err error) {
		c.history, err = readHistory(ctx, c.source, c.commit.ID)
		return err
	})
	group.Go(func() error {
		all, own, err := c.source.SettingsByPlace(ctx)
		if err != nil {
			return err
		}
		if err := c.source.FetchMissing(ctx, c.listing.ID, all); err != nil {
			return err
		}
		c.config = c.gitConfig(all, own)
		c.state = c.conversion(all, attributes)
		c.submodules, err = c.source.Submodules(ctx, c.listing)
		return err
	})
	return group.Wait()
}

// discardIfOutdated starts afresh when the same blob may now mean other bytes
// on disk, or a submodule has gone, since git updates neither in place.
func (c *checkout) discardIfOutdated() (isNew bool, err error) {
	state := c.repo.Root + "\n" + c.state
	for _, submodule := range c.submodules {
		state += fmt.Sprintf("%q\n", submodule.Path)
	}
	stateFile := c.repo.IndexFile + ".state"
	old, _ := os.ReadFile(stateFile)
	if string(old) == marker.Hash(state) && sys.Exists(c.repo.IndexFile) {
		return false, makeDir(c.repo.Root)
	}
	if err := errors.Join(os.RemoveAll(c.repo.IndexFile), sys.RemoveAll(c.repo.Root), makeDir(c.repo.Root)); err != nil {
		return false, err
	}
	return true, os.WriteFile(stateFile, []byte(marker.Hash(state)), 0o600)
}

// reset makes every tracked file what the tree says.
func (c *checkout) reset(ctx context.Context) error {
	_ = os.Remove(c.repo.IndexFile + ".lock") // Only a killed run can have left it.
	args := git.SmallMemory("read-tree", "--reset", "-u", "--no-recurse-submodules", c.listing.ID)
	if _, err := c.repo.Output(ctx, args...); err != nil {
		return err
	}
	root, err := os.OpenRoot(c.repo.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	return sys.CopyInto(root, filepath.Join(".git", "index"), c.repo.IndexFile)
}

// filterAgain rewrites the files that a filter made in an earlier run, when it
// may have lacked a key or a download. Content from LFS is always the same.
func (c *checkout) filterAgain(ctx context.Context, attributes string) error {
	for _, entry := range git.ConversionFiles(c.listing) {
		text, err := os.ReadFile(filepath.Join(c.repo.Root, entry.Path))
		if err != nil {
			return err
		}
		attributes += "\n" + string(text)
	}
	if len(git.FiltersIn(attributes)) == 0 {
		return nil
	}
	filters, err := c.repo.Filters(ctx, c.listing)
	if err != nil {
		return err
	}
	removed := false
	for name, filter := range filters {
		file := filepath.Join(c.repo.Root, name)
		if filter != git.LFS || isPointer(file) {
			removed = true
			err = errors.Join(err, os.Remove(file))
		}
	}
	if err != nil || !removed {
		return err
	}
	return c.reset(ctx)
}

func isPointer(file string) bool {
	if info, err := os.Stat(file); err != nil || info.Size() >= maxPointer {
		return false
	}
	text, _ := os.ReadFile(file)
	return bytes.HasPrefix(text, []byte("version https://"))
}

func (s *Snapshot) checkOutSubmodule(ctx context.Context, parent *checkout, submodule git.Submodule) error {
	prefix := path.Join(parent.prefix, submodule.Path)
	clones := parent.source.SubmoduleClones(submodule)
	if len(clones) == 0 { // It is empty for the user, as it is in a fresh clone.
		dir := filepath.Join(s.Dir, prefix)
		return errors.Join(sys.RemoveAll(dir), os.Mkdir(dir, 0o777))
	}
	for _, source := range clones {
		commit, err := source.Commit(ctx, submodule.Commit)
		if err != nil {
			continue
		}
		listing, err := source.List(ctx, commit.Tree)
		if err != nil {
			return err
		}
		return s.checkOut(ctx, &checkout{prefix: prefix, source: source, listing: listing, commit: commit})
	}
	return fmt.Errorf("the submodule %q lacks commit %s: run `git -C %s fetch`",
		prefix, git.Short(submodule.Commit), shell.Quote(prefix))
}
