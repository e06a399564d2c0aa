package store

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/treemark/treemark/internal/cache"
	"github.com/treemark/treemark/marker"
)

const (
	flakesFile = cache.Local + "/flakes"
	maxFlakes  = 1000
)

// A Flake is a test that has both passed and failed on the same inputs.
type Flake struct {
	Check string `json:"check"`
	Unit  string `json:"unit"`
	Test  string `json:"test"`
	// Times is how often it was seen to change its verdict, and Last when it last did.
	Times int       `json:"times"`
	Last  time.Time `json:"last"`
}

// Flakes returns the known flakes, the most recent first.
func (s *Store) Flakes() []Flake {
	flakes := []Flake{}
	if text, found := s.cache.Read(flakesFile); found {
		_ = json.Unmarshal(text, &flakes) // The cache has checked it.
	}
	return flakes
}

// AddFlakes counts one more sighting of each.
func (s *Store) AddFlakes(seen []Flake) {
	if len(seen) == 0 {
		return
	}
	flakes := s.Flakes()
	for _, flake := range seen {
		flake.Times = 1
		flake.Last = s.cache.Now()
		same := func(f Flake) bool { return f.Check == flake.Check && f.Unit == flake.Unit && f.Test == flake.Test }
		if i := slices.IndexFunc(flakes, same); i >= 0 {
			flake.Times += flakes[i].Times
			flakes = slices.Delete(flakes, i, i+1)
		}
		flakes = slices.Insert(flakes, 0, flake)
	}
	if text, err := json.Marshal(flakes[:min(len(flakes), maxFlakes)]); err == nil {
		s.cache.Write(flakesFile, text)
	}
}

// A FailedRun is what a unit used when it failed, and how each of its tests ended.
type FailedRun struct {
	Seen  marker.Manifest
	Tests []marker.Test
}

func failedRunFile(check, key string) string {
	return cache.Local + "/failed/" + marker.Hash(check+" "+key)
}

// FailedRun returns the last failure under one of a check's keys.
func (s *Store) FailedRun(check, key string) (run FailedRun, found bool) {
	text, found := s.cache.Read(failedRunFile(check, key))
	if !found || json.Unmarshal(text, &run) != nil {
		return FailedRun{}, false
	}
	return run, true
}

// SetFailedRun notes a failure under one of a check's keys.
func (s *Store) SetFailedRun(check, key string, run FailedRun) {
	if text, err := json.Marshal(run); err == nil {
		s.cache.Write(failedRunFile(check, key), text)
	}
}
