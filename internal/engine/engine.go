// Package engine plans, runs and records checks. The commands, the Mage
// targets, the hooks and the workflow all call it, and it prints nothing.
//
//	tree id → marker? → plan → run in a snapshot → record → outcome
package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/afero"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/host"
	"github.com/treemark/treemark/internal/snapshot"
	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// An Engine works on one repository, as seen from one directory.
type Engine struct {
	Repo  *git.Repo
	Store *marker.Store
	Host  *host.Host
	// Dir is where the user stands. Reported paths are relative to it.
	Dir string
}

// Open returns the engine for the repository that dir is in.
func Open(ctx context.Context, dir string) (*Engine, error) {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.Abs(dir); err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	store := marker.NewStore(afero.NewOsFs(), StateDir(repo))
	return &Engine{Repo: repo, Store: store, Host: host.New(repo, store), Dir: dir}, err
}

// StateDir is where Treemark keeps all that the worktrees of a repository share.
func StateDir(repo *git.Repo) string { return filepath.Join(repo.CommonDir, "treemark") }

// InCI reports whether this is a CI run, where markers are neither read nor written.
func InCI() bool { return os.Getenv("CI") != "" }

// prune frees what has long been unused. It mostly finds that it is too soon.
func (e *Engine) prune() {
	if e.Store.Prune() {
		snapshot.Prune()
		sys.PruneTemp()
	}
}

// Clean removes the repository's markers, results and snapshots.
func (e *Engine) Clean() error {
	busy, err := snapshot.Clear(e.Repo)
	if busy > 0 {
		err = errors.Join(err, fmt.Errorf("%d of the snapshots are in use: run `treemark clean` again when the checks have ended", busy))
	}
	snapshot.Prune()
	sys.PruneTemp()
	return errors.Join(e.Store.Clear(), err)
}
