// Package snapshot keeps the clean copies of a tree that checks run in.
//
// A snapshot is a git repository of its own, with the user's objects and a copy
// of their refs and settings. A command sees there what it would see in the
// user's checkout, had everything that is not being judged been removed.
//
// Each repository has a small pool of snapshots at stable paths, so that Go's
// build cache stays warm across worktrees. A snapshot is updated in place, and
// rebuilt if anything about it is wrong.
package snapshot

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/machine"
	"github.com/treemark/treemark/internal/sys"
)

// A Spec says what a snapshot holds.
type Spec struct {
	Repo    *git.Scratch // has the tree's objects
	Listing *filetree.Listing
	Commit  git.Commit // the commit of the tree, or else the one it is based on
	Carry   []string
	Machine *machine.Machine
	// Ignored, if set, picks more ignored files to carry, so that a fixer sees what it would in the checkout.
	Ignored func(path string) bool
	// Neighbours lists clean paths such as ../lib, which must lead from the snapshot where they do from the checkout.
	Neighbours []string
}

// A Snapshot is a checked-out tree that one run has to itself.
type Snapshot struct {
	// Dir is the root of the tree.
	Dir string
	// Lock must be shared with every process that works in Dir.
	Lock *sys.Lock

	spec      Spec
	slot      string
	carried   carried
	checkouts []*checkout // the tree's, then its submodules'
	since     time.Time   // nothing of ours changed in Dir at or after this time
	env       []string

	viewMu    sync.Mutex // guards what the tree's HEAD names
	ownCommit string     // the commit that was made of an uncommitted tree
}

// privateDir is the directory in a slot that is never the tree's.
const privateDir = ".treemark"

// Take returns a snapshot that holds exactly the tree and its carried files.
func Take(ctx context.Context, spec Spec) (*Snapshot, error) {
	slot, lock, err := takeSlot(spec.Repo.Repo, spec.Ignored != nil)
	if err != nil {
		return nil, err
	}
	s := &Snapshot{Dir: treeDir(slot, spec), Lock: lock, spec: spec, slot: slot}
	err = s.fill(ctx)
	if err != nil && ctx.Err() == nil {
		err = sys.RemoveAll(slot)
		if err == nil {
			err = s.fill(ctx)
		}
	}
	if err != nil {
		s.Release()
		return nil, fmt.Errorf("preparing a snapshot: %w", err)
	}
	s.shareTrust(ctx)
	return s, nil
}

// Release returns the snapshot to the pool.
func (s *Snapshot) Release() { s.Lock.Unlock() }

// Private returns a path that belongs to this snapshot and is outside its tree.
func (s *Snapshot) Private(name string) string { return filepath.Join(s.slot, privateDir, name) }

func (s *Snapshot) fill(ctx context.Context) error {
	if err := os.MkdirAll(s.Private(""), 0o700); err != nil {
		return err
	}
	if err := s.clearAround(); err != nil {
		return err
	}
	if err := s.linkNeighbours(); err != nil {
		return err
	}
	var err error
	if s.carried, err = s.findCarried(ctx); err != nil {
		return err
	}
	top := &checkout{
		prefix: ".", source: s.spec.Repo.Repo, listing: s.spec.Listing, commit: s.spec.Commit, spare: s.carried.dirs,
	}
	if s.Uncommitted() {
		merging, _ := os.ReadFile(filepath.Join(s.spec.Repo.GitDir, "MERGE_HEAD"))
		top.merging = string(merging)
	}
	s.checkouts = nil
	if err := s.checkOut(ctx, top); err != nil {
		return err
	}
	if err := s.carry(ctx); err != nil {
		return err
	}
	return s.stamp()
}

// stamp finds a time, by the file system's own coarse clock, that is later
// than all our changes and no later than any that follow.
func (s *Snapshot) stamp() error {
	var first time.Time
	for {
		if err := os.WriteFile(s.Private("stamp"), []byte("\n"), 0o600); err != nil {
			return err
		}
		now, err := sys.ChangeTime(s.Private("stamp"))
		switch {
		case err != nil:
			return err
		case first.IsZero():
			first = now
		case now.After(first):
			s.since = now
			return nil
		}
		time.Sleep(500 * time.Microsecond)
	}
}
