package engine

import (
	"context"
	"sync"

	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/builtin"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/machine"
	"github.com/treemark/treemark/marker"
)

// A Tree is the thing that is judged: one git tree, fixed when it was named.
// Close it when done.
type Tree struct {
	*Engine
	ID string
	// Subject names it for people.
	Subject string
	// RerunArgs names it to `treemark verify`, starting with a space.
	RerunArgs string

	commit  git.Commit   // set if the tree was named by its commit
	scratch *git.Scratch // holds the objects that the repository lacks

	mu      sync.Mutex
	listing *filetree.Listing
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
	t := &Tree{Engine: e, Subject: "the staged tree", RerunArgs: " --staged"}
	if t.peek(e.Repo) {
		return t, nil
	}
	// A run needs the listing anyway, and getting it shows that git has written the noted tree.
	if t.ID != "" {
		if _, err := t.Listing(ctx); err == nil {
			return t, nil
		}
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
	return &Tree{Engine: e, ID: commit.Tree, Subject: "commit " + short, RerunArgs: " --commit " + short, commit: commit}
}

// Named returns the tree of the same commit under another name for people.
func (t *Tree) Named(subject string) *Tree {
	other := t.TreeOf(t.commit)
	other.Subject = subject
	t.mu.Lock()
	defer t.mu.Unlock()
	other.config = t.config
	other.marked = t.marked
	return other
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
func (t *Tree) Listing(ctx context.Context) (_ *filetree.Listing, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.listing == nil {
		t.listing, err = t.Objects().List(ctx, t.ID)
	}
	return t.listing, err
}

// Config returns the tree's own configuration.
func (t *Tree) Config(ctx context.Context) (*config.Config, error) {
	markers := t.markers()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.config != nil {
		return t.config, nil
	}
	text, err := t.configText(ctx, markers)
	if err != nil {
		return nil, err
	}
	cfg, err := config.Parse(text, builtin.All)
	if err == nil && t.ValidateConfig != nil && cfg.HasLayerTables() {
		err = t.ValidateConfig(text)
	}
	if err != nil {
		return nil, err
	}
	t.config = cfg
	return cfg, nil
}

// configText runs git only if it must.
func (t *Tree) configText(ctx context.Context, markers []marker.Marker) (string, error) {
	if len(markers) > 0 {
		return markers[0].Config, nil
	}
	if t.listing != nil {
		file, exists := t.listing.Find(config.FileName)
		if !exists {
			return "", nil
		}
		if file.Mode.Regular() {
			return smallFilesText(ctx, t.Objects(), t.Cache, file)
		}
	}
	return t.Objects().ReadPath(ctx, t.ID, config.FileName)
}

// markers returns the tree's markers.
// Once it has found some, it does not look again until a run changes them.
func (t *Tree) markers() []marker.Marker {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.marked) == 0 {
		t.marked = t.Markers().Markers(t.ID)
	}
	return t.marked
}

// DropCaches frees what has been read of the tree. A push may hold a thousand.
func (t *Tree) DropCaches() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.listing = nil
	t.marked = nil
}

// Machine returns the machine as it is now, with the history of this tree. Each run takes its own.
func (t *Tree) Machine() *machine.Machine { return t.machine.For(t.Objects(), t.ID, t.commit.ID) }
