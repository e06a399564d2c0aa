package engine

import (
	"time"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/marker"
)

// A Status is what became of a check or a unit.
type Status string

// The statuses.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Cached  Status = "cached"
	Skipped Status = "skipped"
	Broken  Status = "error"   // a tool could not do its job
	Pending Status = "runs"    // it has not passed, and was not run
	Stopped Status = "stopped" // the run ended before it did
)

// An Outcome is the answer to a [Request]. It is also the --json output.
type Outcome struct {
	Version int         `json:"version"`
	Tree    string      `json:"tree"`
	Subject string      `json:"subject"`
	Tier    checks.Tier `json:"tier"`
	// Passed means that every check that was asked for has passed.
	Passed bool `json:"passed"`
	// Skipped names the checks that the user had left out, and that the tree therefore has not passed.
	Skipped []string `json:"skipped,omitempty"`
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
	// Unfinished names the units that were running when it was stopped, and SoFar is what they had printed.
	Unfinished []string `json:"unfinished,omitempty"`
	SoFar      string   `json:"output_so_far,omitempty"`

	// Unit is what one of its units is called.
	Unit string `json:"unit,omitempty"`
	// Shardable means that several CI jobs may share its units.
	Shardable bool `json:"-"`
	// Unnamed means that it was skipped because [Request.Only] does not name it.
	Unnamed bool `json:"-"`
}

// A UnitOutcome is what became of one package or file, and why it ran or did not.
type UnitOutcome struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Reason string `json:"reason"`
	// Tests lists its tests, which for a cached unit ran when it passed.
	Tests []marker.Test `json:"tests,omitempty"`
}

// A Failure is what a check printed, with its paths relative to where the user stands.
type Failure struct {
	Output   string    `json:"output"`
	Findings []Finding `json:"findings,omitempty"`
	Remedy   string    `json:"remedy,omitempty"`
	// Unit names the unit that failed, if that is one of several, and Path leads to it from where the user stands.
	Unit string `json:"unit,omitempty"`
	Path string `json:"path,omitempty"`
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

// NotPassed names the checks that failed, or that could not run.
func (o *Outcome) NotPassed() (names []string) {
	for _, check := range o.Checks {
		if check.Status == Failed || check.Status == Broken {
			names = append(names, check.Name)
		}
	}
	return names
}
