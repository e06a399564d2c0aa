package engine

import (
	"hash/fnv"
	"os"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/classify"
)

// A Request says which checks to run on a tree, and how.
type Request struct {
	Tier checks.Tier
	// Only, if set, names the checks to run. What they need runs too.
	Only []string
	// Skip names checks to leave out, with those that need them. A name that the tree lacks gets a note.
	Skip []string
	// Focus, if set, narrows the checks that Only names. They then earn no marker,
	// and if it has flags nothing of them is stored.
	Focus *checks.Focus
	// Change, if set, leaves out the checks that this change does not require.
	Change *classify.Result
	// Shard, if set, leaves out the units that belong to the other shards.
	Shard *Shard
	// Extra is the caller's own checks. No hook knows them, so no marker lists them.
	Extra []checks.Check `json:"-"`

	// Force trusts nothing that is stored, and reports what it contradicts.
	Force bool
	// FailFast stops every check at the first failure.
	FailFast bool
	// AcceptRemote lets a marker from `ci --remote` count.
	AcceptRemote bool
	// WantProfile has the coverage profile written even if a marker covers the tests.
	WantProfile bool
	// WantTestsOf names a check whose tests are to be listed even if a marker covers it.
	WantTestsOf string
	// WantOutputs runs each check with outputs even if it has passed.
	WantOutputs bool

	// RerunArgs, if set, replaces the tree's in the command that repeats the request.
	RerunArgs string
	Progress  Progress `json:"-"`
}

// SkipVariable names, with commas between, checks for a command or a hook to leave out.
const SkipVariable = "TREEMARK_SKIP"

// SkippedByEnvironment returns the names in [SkipVariable].
func SkippedByEnvironment() []string {
	return strings.Fields(strings.ReplaceAll(os.Getenv(SkipVariable), ",", " "))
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

// A LiveProgress is a [Progress] that is also told what cannot wait until a check has ended.
type LiveProgress interface {
	Progress
	// Waiting says that another run is at work on a check, and that this one waits for it.
	Waiting(check string)
	// Found gives a failure as it happens. It is void if the check is then started again.
	Found(check string, failure Failure)
}

// liveProgress lets the engine tell any progress, or none, everything.
func liveProgress(progress Progress) LiveProgress {
	if live, ok := progress.(LiveProgress); ok {
		return live
	}
	if progress == nil {
		progress = silent{}
	}
	return notLive{progress}
}

type notLive struct{ Progress }

func (notLive) Waiting(string)        {}
func (notLive) Found(string, Failure) {}

type silent struct{}

func (silent) Planned([]string)       {}
func (silent) Started(string, int)    {}
func (silent) Advanced(string)        {}
func (silent) Finished(*CheckOutcome) {}
