package marker

import (
	"encoding/json"
	"time"
)

// A Pass is one time that a unit passed. Its key covers the inputs that were
// known beforehand; Seen holds those that only running it revealed.
type Pass struct {
	Time time.Time `json:"-"`
	Seen Manifest  `json:"seen,omitempty"`
	// WholeTreeReason says why the pass depends on the whole tree, if it was not expected to.
	WholeTreeReason string `json:"whole_tree_reason,omitempty"`
	// LeftFiles means that the run left ignored files, which others may need.
	LeftFiles bool `json:"left_files,omitempty"`
	// Seconds is how long the unit ran, if its check knows.
	Seconds float64 `json:"seconds,omitempty"`
	// Tests lists the unit's tests, if it has any.
	Tests []Test `json:"tests,omitempty"`
	// Flaky means that it passed only when it was retried. That earns a marker, and is not stored.
	Flaky bool `json:"-"`
	// Data is the check's own, such as a coverage profile. It must be JSON.
	Data json.RawMessage `json:"data,omitempty"`
}
