package marker

import (
	"slices"
	"time"

	"github.com/treemark/treemark/internal/cache"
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
	return cache.Markers + "/" + m.Tree + "/" + all.Key()
}

// Passed returns a check's part of the marker, and whether that check passed.
func (m Marker) Passed(check string) (Check, bool) {
	for _, c := range m.Checks {
		if c.Name == check {
			return c, c.Passed
		}
	}
	return Check{}, false
}
