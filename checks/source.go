package checks

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/gopkg"
	"github.com/treemark/treemark/internal/host"
	"github.com/treemark/treemark/internal/snapshot"
	"github.com/treemark/treemark/marker"
)

// A Source is the tree that checks are planned for. It is safe for concurrent
// use, and works out each thing that several checks need only once.
type Source struct {
	Repo    *git.Repo
	Listing *git.Listing
	Config  *config.Config
	Host    *host.Host
	Store   *marker.Store
	// Snapshot returns the run's snapshot, taking it on first use.
	Snapshot func(context.Context) (*snapshot.Snapshot, error)

	moduleDirs []string // of the modules that the built-in checks cover
	hasGo      bool     // the tree has a module, covered or not
	goTree     memo[*goTree]
	graphs     memo[*goModule]
	goEnvs     memo[map[string]string]
	submodules memo[[]git.Submodule]
	parts      sync.Map // key → marker.Manifest
}

// Load checks the configuration against the tree. Call it before anything else.
func (s *Source) Load() error {
	s.hasGo = slices.ContainsFunc(s.Listing.Files, func(entry git.Entry) bool { return strings.HasSuffix(entry.Path, "go.mod") })
	if s.moduleDirs = slices.Compact(slices.Sorted(slices.Values(s.Config.Modules))); s.Config.Modules == nil {
		s.moduleDirs = gopkg.ModuleDirs(s.Listing)
	}
	for _, dir := range s.moduleDirs {
		if _, ok := s.Listing.Find(path.Join(dir, "go.mod")); !ok {
			return s.Config.ErrorAt([]string{"modules"}, fmt.Sprintf("the tree has no go.mod in %q: correct the path, or `git add` the module", dir))
		}
	}
	return nil
}

// A memo computes the value of each key once.
type memo[T any] struct {
	mu     sync.Mutex
	values map[string]func() (T, error)
}

func (m *memo[T]) get(key string, compute func() (T, error)) (T, error) {
	m.mu.Lock()
	value, ok := m.values[key]
	if !ok {
		if m.values == nil {
			m.values = map[string]func() (T, error){}
		}
		value = sync.OnceValues(compute)
		m.values[key] = value
	}
	m.mu.Unlock()
	return value()
}

// part returns one fact that stands for a whole manifest.
func (s *Source) part(kind marker.Kind, name string, manifest marker.Manifest) marker.Fact {
	key := manifest.Key()
	s.parts.Store(key, manifest)
	return marker.Fact{Kind: kind, Name: name, Value: key}
}

// Part returns the manifest that a Part or Import fact stands for.
func (s *Source) Part(fact marker.Fact) (marker.Manifest, bool) {
	if fact.Kind != marker.Part && fact.Kind != marker.Import {
		return nil, false
	}
	stored, _ := s.parts.Load(fact.Value)
	manifest, ok := stored.(marker.Manifest)
	return manifest, ok
}
