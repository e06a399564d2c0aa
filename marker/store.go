package marker

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/spf13/afero"

	"github.com/treemark/treemark/internal/cache"
	"github.com/treemark/treemark/internal/git"
)

// Storage holds small files by their slash-separated names. A file that is
// missing or damaged is not found, and a change that fails is dropped.
type Storage interface {
	Read(name string) (body []byte, found bool)
	Write(name string, body []byte)
	Remove(name string)
	List(dir string) (names []string)
}

// A Store is the markers of one repository. Get one from [Open] or [NewStore].
// The zero Store is empty, and stays so.
type Store struct{ storage Storage }

// NewStore returns a store that keeps its markers in storage.
func NewStore(storage Storage) Store { return Store{storage} }

// Open returns the store of the repository that dir is in.
func Open(ctx context.Context, dir string) (Store, error) {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return Store{}, err
	}
	return NewStore(cache.New(afero.NewOsFs(), repo.StateDir())), nil
}

// Markers returns the sound markers of a tree, newest first.
func (s Store) Markers(tree string) []Marker {
	if s.storage == nil {
		return nil
	}
	var markers []Marker
	for _, name := range s.storage.List(cache.Markers + "/" + tree) {
		var m Marker
		if body, ok := s.storage.Read(name); ok && json.Unmarshal(body, &m) == nil && m.Tree == tree {
			markers = append(markers, m)
		}
	}
	slices.SortFunc(markers, func(a, b Marker) int { return b.Time.Compare(a.Time) })
	return markers
}

// maxMarkers bounds the environments remembered for one tree, which a variable
// that differs in every run would otherwise multiply.
const maxMarkers = 8

// Mark stores a marker.
func (s Store) Mark(m Marker) {
	s.write(m)
	if markers := s.Markers(m.Tree); len(markers) > maxMarkers {
		for _, old := range markers[maxMarkers:] {
			s.storage.Remove(old.name())
		}
	}
}

func (s Store) write(m Marker) {
	if body, err := json.Marshal(m); err == nil && s.storage != nil {
		s.storage.Write(m.name(), body)
	}
}

// Unmark withdraws a tree's passes of one check.
func (s Store) Unmark(tree, check string) {
	for _, m := range s.Markers(tree) {
		i := slices.IndexFunc(m.Checks, func(c Check) bool { return c.Name == check && c.Passed })
		if i < 0 {
			continue
		}
		s.storage.Remove(m.name())
		m.Checks[i] = Check{Name: check}
		s.write(m)
	}
}

// UnmarkAll removes every marker. Results stay, so the markers that were right
// are cheap to earn again.
func (s Store) UnmarkAll() {
	if s.storage != nil {
		s.storage.Remove(cache.Markers)
	}
}
