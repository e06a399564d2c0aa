package engine

import (
	"context"
	"slices"
	"sync"

	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/host"
	"github.com/treemark/treemark/marker"
)

// A Tree is the thing that is judged: one git tree, fixed when it was named.
// Close it when done.
type Tree struct {
	*Engine
	ID string
	// Subject names it for people, and Flags names it to `treemark verify`.
	Subject, Flags string

	commit  git.Commit   // set if the tree was named by its commit
	scratch *git.Scratch // holds the objects that the repository lacks

	mu      sync.Mutex
	listing *git.Listing
	config  *config.Config
	marked  []marker.Marker
}

// WorkingTree returns what `git add -A` would stage.
func (e *Engine) WorkingTree(ctx context.Context) (*Tree, error) {
	t := &Tree{Engine: e, Subject: "the working tree"}
	return t.fromIndex(ctx, func(s *git.Scratch) error { return s.StageAll(ctx, e.Repo) })
}

// StagedTree returns what is in the index, or in a hook what is being committed.
func (e *Engine) StagedTree(ctx context.Context) (*Tree, error) {
	t := &Tree{Engine: e, Subject: "the staged tree", Flags: " --staged"}
	if t.peek(e.Repo) {
		return t, nil
	}
	return t.fromIndex(ctx, func(*git.Scratch) error { return nil })
}

// peek names the tree without running git, if git has noted its id in the index
// and that id has a marker. Git builds the commit from the same note.
func (t *Tree) peek(repo *git.Repo) bool {
	t.ID = repo.PeekTree()
	return t.ID != "" && len(t.markers()) > 0
}

func (t *Tree) fromIndex(ctx context.Context, stage func(*git.Scratch) error) (_ *Tree, err error) {
	if t.scratch, err = t.Repo.CopyIndex(); err != nil {
		return nil, err
	}
	if err = stage(t.scratch); err == nil && !t.peek(t.scratch.Repo) {
		t.ID, err = t.scratch.WriteTree(ctx)
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// TreeAt returns the tree of the commit that a revision names.
func (e *Engine) TreeAt(ctx context.Context, revision string) (*Tree, error) {
	commit, err := e.Repo.Commit(ctx, revision)
	if err != nil {
		return nil, err
	}
	return e.TreeOf(commit), nil
}

// TreeOf returns a commit's tree.
func (e *Engine) TreeOf(commit git.Commit) *Tree {
	short := git.Short(commit.ID)
	return &Tree{Engine: e, ID: commit.Tree, Subject: "commit " + short, Flags: " --commit " + short, commit: commit}
}

// Close frees the objects that were written to name the tree.
func (t *Tree) Close() {
	if t.scratch != nil {
		t.scratch.Close()
	}
}

// Objects returns a view of the repository in which the tree can be read.
func (t *Tree) Objects() *git.Repo {
	if t.scratch != nil {
		return t.scratch.Repo
	}
	return t.Repo
}

// Commit returns the tree's commit, or HEAD for a tree that is not committed.
// It is empty before the first commit.
func (t *Tree) Commit(ctx context.Context) (git.Commit, error) {
	if t.commit.ID != "" {
		return t.commit, nil
	}
	commits, err := t.Repo.Commits(ctx, "HEAD")
	if err != nil {
		return git.Commit{}, err
	}
	return commits[0], nil
}

// Listing returns everything in the tree.
func (t *Tree) Listing(ctx context.Context) (_ *git.Listing, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.listing == nil {
		t.listing, err = t.Objects().List(ctx, t.ID)
	}
	return t.listing, err
}

// Config returns the tree's own configuration. It takes the text from a marker
// if there is one, which saves running git.
func (t *Tree) Config(ctx context.Context) (_ *config.Config, err error) {
	markers := t.markers()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.config != nil {
		return t.config, nil
	}
	var text string
	if len(markers) > 0 {
		text = markers[0].Config
	} else if text, err = t.Objects().ReadPath(ctx, t.ID, config.FileName); err != nil {
		return nil, err
	}
	t.config, err = config.Parse(text)
	return t.config, err
}

// markers returns the tree's markers that this version of the rules wrote.
// Once it has found some, it does not look again until a run changes them.
func (t *Tree) markers() []marker.Marker {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.marked) == 0 && !InCI() {
		t.marked = slices.DeleteFunc(t.Store.Markers(t.ID), func(m marker.Marker) bool { return !slices.Contains(m.Facts, host.RulesFact()) })
	}
	return t.marked
}

// Forget frees what has been read of the tree. A push may hold a thousand.
func (t *Tree) Forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.listing, t.marked = nil, nil
}
