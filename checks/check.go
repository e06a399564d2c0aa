// Package checks is the contract between a check and the engine that runs it.
//
// A [Check] splits a tree into units, says what each depends on, and runs those
// that it is given. What has passed before, and what runs when, is the engine's
// business. Treemark's built-in checks are written against this package alone,
// and so can yours be: hand it to Verify or CI in the root package.
package checks

import (
	"context"
	"io"

	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/marker"
)

// A Check is one named check.
type Check struct {
	Name string
	// Doc says in one sentence what it requires.
	Doc string
	// Version is part of every key. Change it when the check's own code changes.
	Version string
	// Tier is its tier unless treemark.toml gives another. The default is [Verify].
	Tier Tier
	// Unit is what one of its units is called, such as [FileUnit] or "package".
	Unit string

	// Optional means that it is off until treemark.toml has a table of its name.
	Optional bool
	// Keys lists what its table accepts beside the keys of every check.
	Keys []string
	// Programs lists what it starts, for `treemark doctor`.
	Programs []string

	// ReadOnly means that it never writes in the snapshot.
	ReadOnly bool
	// NoSnapshot means that it reads the tree only through [Tree], so no snapshot is
	// taken for it. Its Run must not use the [Exec].
	NoSnapshot bool
	// Shardable means that several CI jobs may share its units.
	Shardable bool
	// Compiles means that running many units builds most of the tree's packages.
	Compiles bool

	// Applies, if set, reports whether the check has anything to do with a tree.
	Applies func(*filetree.Listing) (bool, error)
	// Plan splits the check into units. It must be set.
	Plan func(context.Context, *Input) (*Plan, error)
	// Fix, if set, corrects what the check finds.
	Fix *Fixer
}

// FileUnit is the [Check.Unit] of a check whose units are files. Those are many,
// so reports count the ones that have passed instead of listing them.
const FileUnit = "file"

// An Input is what a check is planned from.
type Input struct {
	Settings Settings
	Tree     Tree
	// Shared is what every unit depends on: the platform, the check's definition,
	// and the tools, variables and files that treemark.toml declares for it.
	Shared marker.Manifest
	// Alongside names the checks that must pass for this run to pass, or that a marker says have passed.
	Alongside []string
	// Audit means that nothing stored is trusted, so the check should take no shortcut of its own either.
	Audit bool
	// Focus, if set, narrows a check of tests to what the user asked for.
	Focus *Focus
	// Exec takes the snapshot, for a check that must ask a program something in order to plan.
	Exec func(context.Context) (Exec, error)
}

// A Focus is the part of the tests that `treemark test` asks for.
type Focus struct {
	// Packages lists directories from the root, each of which may end in "/...", or import paths. None means all.
	Packages []string
	// Flags is more flags for the tests, such as "-run=TestParse".
	Flags []string
	// Verbose, if set, asks for all that the tests print, and takes it as it comes.
	Verbose io.Writer `json:"-"`
}

// A Plan is a check split into units.
type Plan struct {
	Units []*Unit
	// Shared is what all the units depend on, or would if there were any.
	Shared   marker.Manifest
	Warnings []string
	// Instant means that running costs less than storing a pass would, so only a marker remembers it.
	Instant bool

	// Run runs some of the units and reports on each. A unit that it says nothing
	// of has not passed. An error means that a tool could not do its job.
	Run func(ctx context.Context, x Exec, units []*Unit, report Reporter) error
	// Outdated, if set, says why the Data of a stored pass no longer holds, or returns "".
	Outdated func(ctx context.Context, unit *Unit, pass marker.Pass) string
	// Unconfirmed, if set, says why a pass that holds is not enough by itself, or returns "".
	// Run then gets the pass from [Reporter.Unconfirmed], and need only do what it lacks.
	Unconfirmed func(unit *Unit, pass marker.Pass) string
	// Remark, if set, returns what --plan should add about how a unit would run, or "".
	Remark func(ctx context.Context, unit *Unit) string
	// Conclude, if set, judges the passes of all the units together.
	Conclude func([]marker.Pass) (Conclusion, error)
}

// A Unit is the smallest thing that can pass: a whole check, a package or a file.
type Unit struct {
	Name string
	// Inputs is what it is known to depend on before it runs. Its hash is the unit's key.
	Inputs marker.Manifest
	// CostlyInputs, if set, returns the rest of them. A unit that has never passed starts without waiting for that.
	CostlyInputs func(context.Context) (marker.Manifest, error)
	// WholeTreeReason says why Inputs holds the whole tree, if one would not expect it to.
	WholeTreeReason string
}

// A Reporter takes a check's verdicts as they come, from any goroutine.
type Reporter interface {
	// Start says that a unit has begun to run. A check need not call it.
	Start(*Unit)
	// Log takes the whole output of a command that the check did not leave in [Exit.Output].
	Log(io.Reader)
	// Unconfirmed returns a unit's earlier pass if [Plan.Unconfirmed] is the only reason that it runs, and else nil.
	Unconfirmed(*Unit) *marker.Pass
	// Pass says that a unit passed. The engine sets the pass's time.
	Pass(*Unit, marker.Pass)
	// Fail reports a finding. It outweighs a pass of any of its units.
	Fail(Failure)
}

// A Failure is a finding: at least one of Units is wrong.
type Failure struct {
	Units []*Unit
	// Dir is the directory that the paths in Output are relative to.
	Dir    string
	Output string
	// Remedy is the command that fixes it, if there is one.
	Remedy string
	// Seen is what the units were seen to use.
	Seen marker.Manifest
	// Tests lists all the tests that ran, those that passed included, if there is one unit.
	Tests []marker.Test
}

// A Conclusion is a check's word on the whole tree.
type Conclusion struct {
	Summary string
	// Failure is why the check fails although every unit passed.
	Failure string
	// Files is what to write into the user's tree, by path.
	Files map[string]string
}

// FixCommand is the command that applies every fix.
const FixCommand = "treemark fix"

// A Fixer corrects files in a snapshot. If it reports a failure, none of its
// changes reach the user, unless it is Careful.
type Fixer struct {
	// Covers is set if it works by file, and reports whether it is for this one.
	Covers func(path string) bool
	// Reads, if set, reports whether it could read an ignored file of the user's checkout.
	Reads func(path string) bool
	// Careful means that it leaves a file that it fails on as it was, so its other changes stand.
	Careful bool
	// Run fixes the wanted files, or everything if it does not work by file.
	Run func(ctx context.Context, in *Input, x Exec, wanted func(path string) bool, report Reporter) error
}
