package marker

import (
	"slices"
	"time"

	"github.com/spf13/afero"
)

// A Marker records which checks one tree passed in one environment.
type Marker struct {
	Tree string    `json:"tree"`
	Time time.Time `json:"time"`
	// Checks lists every check that the tree has, passed or not, and Config is
	// its treemark.toml. A hook can then decide without reading the tree.
	Checks []Check `json:"checks"`
	Config string  `json:"config"`
	// Facts holds for the marker as a whole.
	Facts Manifest `json:"facts"`
	// Remote is set if the checks ran on another machine.
	Remote *Remote `json:"remote,omitempty"`
}

// A Check is one check's part of a marker.
type Check struct {
	Name   string `json:"name"`
	Passed bool   `json:"passed"`
	// Facts is what the pass depends on outside the tree.
	Facts Manifest `json:"facts,omitempty"`
}

// Remote says where, and on what, a marker was earned.
type Remote struct {
	Host     string `json:"host"`
	Platform string `json:"platform"`
	Go       string `json:"go,omitempty"`
}

// name is the same for markers that say the same, so that they replace each other.
func (m Marker) name() string {
	all := slices.Clone(m.Facts)
	for _, check := range m.Checks {
		if check.Passed {
			all = append(all, Fact{Part, check.Name, check.Facts.Key()})
		}
	}
	if m.Remote != nil {
		all = append(all, Fact{Platform, m.Remote.Host, m.Remote.Platform})
	}
	return markersDir + "/" + m.Tree + "/" + all.Key()
}

// Markers returns the sound markers of a tree, newest first.
func (s *Store) Markers(tree string) []Marker {
	dir := markersDir + "/" + tree
	files, _ := afero.ReadDir(s.fs, s.path(dir))
	var markers []Marker
	for _, file := range files {
		if m, ok := readJSON[Marker](s, dir+"/"+file.Name()); ok && m.Tree == tree {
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
func (s *Store) Mark(m Marker) {
	writeJSON(s, m.name(), m)
	if markers := s.Markers(m.Tree); len(markers) > maxMarkers {
		for _, old := range markers[maxMarkers:] {
			s.remove(old.name())
		}
	}
}

// Unmark withdraws a tree's passes of one check.
func (s *Store) Unmark(tree, check string) {
	for _, m := range s.Markers(tree) {
		i := slices.IndexFunc(m.Checks, func(c Check) bool { return c.Name == check && c.Passed })
		if i < 0 {
			continue
		}
		s.remove(m.name())
		m.Checks[i] = Check{Name: check}
		writeJSON(s, m.name(), m)
	}
}

// UnmarkAll removes every marker. Results stay, so the markers that were right
// are cheap to earn again.
func (s *Store) UnmarkAll() { s.remove(markersDir) }
