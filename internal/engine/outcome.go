package engine

import (
	"fmt"
	"time"

	"github.com/treemark/treemark/classify"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/marker"
)

// A Request says which checks to run on a tree, and how.
type Request struct {
	Tier config.Tier
	// Only, if set, names the checks to run. What they need runs too.
	Only []string
	// Change, if set, leaves out the checks that this change does not require.
	Change *classify.Result
	// Shard, if set, leaves out the test packages of the other shards.
	Shard *Shard

	Mode Mode
	// Force trusts nothing that is stored, and reports what it contradicts.
	Force bool
	// AcceptRemote lets a marker from `ci --remote` count.
	AcceptRemote bool
	// WantProfile has the coverage profile written even if a marker covers the
	// tests. WantOutputs runs each check with outputs even if it has passed.
	WantProfile, WantOutputs bool

	Progress Progress `json:"-"`
}

// A Mode says how far a request goes.
type Mode int

// The modes.
const (
	RunChecks   Mode = iota
	PlanOnly         // say what would run, and why
	MarkersOnly      // say what the markers cover
)

// A Shard is one of Count parts of the test packages. Index starts at 0.
type Shard struct{ Index, Count int }

// Progress is told what happens during a run, from several goroutines.
type Progress interface {
	Planned(checks []string)
	Started(check string, units int)
	Advanced(check string)
	Finished(*CheckOutcome)
}

// A Status is what became of a check or a unit.
type Status string

// The statuses.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Cached  Status = "cached"
	Skipped Status = "skipped"
	Broken  Status = "error" // a tool could not do its job
	Pending Status = "runs"  // it has not passed, and was not run
)

// An Outcome is the answer to a [Request]. It is also the --json output.
type Outcome struct {
	Version int         `json:"version"`
	Tree    string      `json:"tree"`
	Subject string      `json:"subject"`
	Tier    config.Tier `json:"tier"`
	// Passed means that every check that was asked for has passed.
	Passed bool `json:"passed"`
	// Marked is when the tree passed, if markers alone answered the request.
	Marked time.Time `json:"marked,omitzero"`
	// Remote is where it passed, if that was not here.
	Remote *marker.Remote  `json:"remote,omitempty"`
	Checks []*CheckOutcome `json:"checks"`
	// Written lists the outputs and profiles that were put in the working tree.
	Written []string `json:"written,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	Seconds float64  `json:"seconds"`
	// Rerun is the command that repeats the request.
	Rerun string `json:"rerun"`
}

// A CheckOutcome is what became of one check.
type CheckOutcome struct {
	Name    string  `json:"name"`
	Status  Status  `json:"status"`
	Reason  string  `json:"reason,omitempty"`
	Seconds float64 `json:"seconds"`
	// Units leaves out the files that had passed, unless this is a plan.
	Units []UnitOutcome `json:"units,omitempty"`
	// Total counts the units, and Reused those that had passed before.
	Total    int       `json:"total_units"`
	Reused   int       `json:"cached_units"`
	PerFile  bool      `json:"per_file,omitempty"`
	Failures []Failure `json:"failures,omitempty"`
}

// A UnitOutcome is what became of one package or file, and why it ran or did not.
type UnitOutcome struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Reason string `json:"reason"`
}

// A Failure is what a check printed, with its paths relative to where the user stands.
type Failure struct {
	Output   string    `json:"output"`
	Findings []Finding `json:"findings,omitempty"`
	Remedy   string    `json:"remedy,omitempty"`
}

// A Finding is a line of output that names a place in the tree.
type Finding struct {
	File    string `json:"file"` // from the root
	Line    int    `json:"line"`
	Column  int    `json:"column,omitempty"`
	Message string `json:"message"`
}

// Count returns how many checks have a status.
func (o *Outcome) Count(status Status) (n int) {
	for _, check := range o.Checks {
		if check.Status == status {
			n++
		}
	}
	return n
}

// ExitCode is 0 if the checks passed, 2 if only a broken tool kept them from it, and else 1.
func (o *Outcome) ExitCode() int {
	switch {
	case o.Passed:
		return 0
	case o.Count(Broken) > 0 && o.Count(Failed) == 0:
		return 2
	default:
		return 1
	}
}

// Ago says roughly how long ago something was.
func Ago(then time.Time) string {
	age := time.Since(then)
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{24 * time.Hour, "day"}, {time.Hour, "hour"}, {time.Minute, "minute"}} {
		if age >= unit.size {
			return Count(int(age/unit.size), unit.name) + " ago"
		}
	}
	return "just now"
}

// Count writes a number with its noun, such as "1 file" or "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// A Refusal is a gate saying no, as opposed to a fault: exit code 1. Its text
// ends with the command that resolves it.
type Refusal string

func (r Refusal) Error() string { return string(r) }
