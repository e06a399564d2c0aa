package engine

import (
	"hash/fnv"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/classify"
)

// A Request says which checks to run on a tree, and how.
type Request struct {
	Tier checks.Tier
	// Only, if set, names the checks to run. What they need runs too.
	Only []string
	// Change, if set, leaves out the checks that this change does not require.
	Change *classify.Result
	// Shard, if set, leaves out the units that belong to the other shards.
	Shard *Shard
	// Extra is the caller's own checks. No hook knows them, so no marker lists them.
	Extra []checks.Check `json:"-"`

	// Force trusts nothing that is stored, and reports what it contradicts.
	Force bool
	// AcceptRemote lets a marker from `ci --remote` count.
	AcceptRemote bool
	// WantProfile has the coverage profile written even if a marker covers the tests.
	WantProfile bool
	// WantOutputs runs each check with outputs even if it has passed.
	WantOutputs bool

	// RerunArgs, if set, replaces the tree's in the command that repeats the request.
	RerunArgs string
	Progress  Progress `json:"-"`
}

// A Shard is one of Count parts of a shardable check's units. Index starts at 0.
type Shard struct{ Index, Count int }

// has goes by nothing but the unit's name, so each shard's cache stays useful
// as units come and go.
func (s Shard) has(unit string) bool {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(unit))
	return int(hash.Sum32()>>8)%s.Count == s.Index
}

// Progress is told what happens during a run, from several goroutines.
type Progress interface {
	Planned(checks []string)
	Started(check string, units int)
	Advanced(check string)
	Finished(*CheckOutcome)
}

type silent struct{}

func (silent) Planned([]string)       {}
func (silent) Started(string, int)    {}
func (silent) Advanced(string)        {}
func (silent) Finished(*CheckOutcome) {}
