package marker

import (
	"slices"
	"time"
)

// A Pass is one time that a unit passed. Its key covers the inputs that were
// known beforehand; Seen holds those that only running it revealed.
type Pass struct {
	Time time.Time `json:"time"`
	Seen Manifest  `json:"seen,omitempty"`
	// Note says why the pass depends on more than one would expect.
	Note string `json:"note,omitempty"`
	// LeftFiles means that the run left ignored files, which others may need.
	LeftFiles bool `json:"left_files,omitempty"`
	// Coverage is a test package's coverage profile.
	Coverage string `json:"coverage,omitempty"`
	// Binary is a hash of a package's test binary, and Seconds how long that ran.
	Binary  string  `json:"binary,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
}

// maxPasses bounds the passes under one key: enough for a few branches that
// differ only in what the unit reads as it runs.
const maxPasses = 8

// Passes returns the passes stored under a key, newest first.
func (s *Store) Passes(key string) []Pass {
	passes, _ := readJSON[[]Pass](s, keyed(key, ".pass"))
	return passes
}

// AddPass stores a pass under a key.
func (s *Store) AddPass(key string, pass Pass) {
	others := slices.DeleteFunc(s.Passes(key), func(p Pass) bool { return p.Binary == pass.Binary && slices.Equal(p.Seen, pass.Seen) })
	writeJSON(s, keyed(key, ".pass"), append([]Pass{pass}, others[:min(len(others), maxPasses-1)]...))
}

// RemovePasses removes all that is stored under a key.
func (s *Store) RemovePasses(key string) { s.remove(keyed(key, ".pass")) }

// Manifest returns the manifest behind a key, if it was kept.
func (s *Store) Manifest(key string) (Manifest, bool) {
	if len(key) < 2 {
		return nil, false
	}
	return readJSON[Manifest](s, keyed(key, ".key"))
}

// KeepManifest keeps a manifest, so that a later miss can be explained. It
// reports whether the manifest is new.
func (s *Store) KeepManifest(key string, m Manifest) bool {
	if _, ok := s.read(keyed(key, ".key")); ok {
		return false
	}
	writeJSON(s, keyed(key, ".key"), m)
	return true
}
