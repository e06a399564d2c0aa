package snapshot

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/sys"
)

// treeDir returns where the tree goes in a slot. With neighbours, it is as deep
// as they need, and has the names of the user's own directories.
func treeDir(slot string, spec Spec) string {
	depth := 0
	for _, neighbour := range spec.Neighbours {
		depth = max(depth, strings.Count(neighbour+"/", "../"))
	}
	if depth == 0 {
		return filepath.Join(slot, spec.Repo.Name())
	}
	names := make([]string, depth)
	dir := spec.Repo.Root
	for i := range names {
		names[depth-1-i] = filepath.Base(dir)
		dir = filepath.Dir(dir)
	}
	return filepath.Join(slot, filepath.Join(names...))
}

// clearAround removes all that an earlier run left in the slot beside the tree.
func (s *Snapshot) clearAround() error {
	rel, err := filepath.Rel(s.slot, s.Dir)
	if err != nil {
		return err
	}
	dir := s.slot
	for name := range strings.SplitSeq(filepath.ToSlash(rel), "/") {
		err := removeEntries(dir, func(entry os.DirEntry) bool {
			return !entry.IsDir() || entry.Name() != name && filepath.Join(dir, entry.Name()) != s.Private("")
		})
		if err != nil {
			return err
		}
		dir = filepath.Join(dir, name)
	}
	return nil
}

// linkNeighbours makes each path such as ../lib lead where it does from the checkout.
func (s *Snapshot) linkNeighbours() error {
	targetOf := func(neighbour string) string { return filepath.Join(s.spec.Repo.Root, neighbour) }
	// In this order, one that lies within another is already there.
	outerFirst := func(a, b string) int { return strings.Compare(targetOf(a), targetOf(b)) }
	for _, neighbour := range slices.SortedFunc(slices.Values(s.spec.Neighbours), outerFirst) {
		target := targetOf(neighbour)
		link := filepath.Join(s.Dir, neighbour)
		if sys.Within(target, s.spec.Repo.Root) || sys.Within(s.spec.Repo.Root, target) {
			return fmt.Errorf("the path %s leads out of the repository and back to it, so a copy cannot use it: "+
				"name a directory within the repository or beside it", neighbour)
		}
		if sys.Exists(link) || !sys.Exists(target) {
			continue
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o777), os.Symlink(target, link)); err != nil {
			return err
		}
	}
	return nil
}
