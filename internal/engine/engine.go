// Package engine plans, runs and records checks. The commands, the Mage
// targets, the hooks and the workflow all call it, and it prints nothing.
//
//	tree → select → plan → execute → record → summarise
//
// Selecting finds the checks and their markers. Planning reads the stored passes
// and gives a plan, which never changes. Executing runs what the plan says in a
// snapshot, and never sees the store. Recording is the only writer of passes and
// markers. The outcome is derived from the plan and the results.
package engine

import (
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/afero"

	"github.com/treemark/treemark/internal/cache"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/machine"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// An Engine works on one repository, as seen from one directory. It holds
// nothing that could go stale, so a process may keep one for as long as it likes.
type Engine struct {
	Repo  *git.Repo
	Cache *cache.Cache
	// Dir is where the user stands. Reported paths are relative to it.
	Dir string
	// InCI means that markers are neither read nor written.
	InCI bool
	// ValidateConfig, if set, judges the tables that the core leaves to others.
	ValidateConfig func(text string) error

	machine *machine.Machine
}

// Open returns the engine for the repository that dir is in.
func Open(ctx context.Context, dir string) (*Engine, error) {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	dir, err = filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	e := &Engine{Repo: repo, Dir: sys.RealPath(dir), InCI: os.Getenv("CI") != ""}
	return e.WithCache(cache.New(afero.NewOsFs(), repo.StateDir())), nil
}

// WithCache returns a copy of the engine that uses another cache.
func (e *Engine) WithCache(c *cache.Cache) *Engine {
	other := *e
	other.Cache = c
	other.machine = machine.New(e.Repo, c)
	return &other
}

// ReadOnly returns a copy of the engine that stores nothing.
func (e *Engine) ReadOnly() *Engine { return e.WithCache(e.Cache.ReadOnly()) }

// Machine returns the machine as it is now. Each run takes its own.
func (e *Engine) Machine() *machine.Machine { return e.machine.Fresh() }

// Markers returns the store of markers, which in CI is empty and stays so.
func (e *Engine) Markers() marker.Store {
	if e.InCI {
		return marker.Store{}
	}
	return marker.NewStore(e.Cache)
}

// FromUser writes a path from the root as seen from where the user stands.
func (e *Engine) FromUser(file string) string {
	if rel, err := filepath.Rel(e.Dir, filepath.Join(e.Repo.Root, file)); err == nil {
		file = rel
	}
	return plaintext.QuoteIfUnsafe(file)
}
