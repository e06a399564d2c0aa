// Package checks holds the [Check] value, the built-in checks, and the custom
// ones of treemark.toml. A check says what its units depend on and how to run
// them. What has passed before, and what runs when, is the engine's business.
package checks

import (
	"context"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/marker"
)

// A Check is one named check of one tree.
type Check struct {
	Name string
	config.Check
	// ReadOnly means that it never writes in the snapshot.
	ReadOnly bool

	plan func(context.Context, *Source, Check) (*Work, error)
	fix  func(ctx context.Context, r *Runner, wanted func(path string) bool) error
}

// Work is a check split into units.
type Work struct {
	Units []*Unit
	// Basis is what the units share through a part, or would if there were any.
	Basis marker.Manifest
	// PerFile means that the units are files. They are too many to store one by
	// one, so all that is kept of each is that it passed.
	PerFile bool
	// Compiles means that running many units builds most of the tree's packages.
	Compiles bool
	Warnings []string
	// Run runs some of the units and reports on each to the runner. A unit
	// that it says nothing of has not passed. An error means a broken tool.
	Run func(context.Context, *Runner, []*Unit) error
	// Conclude, if set, judges the passes of all the units together.
	Conclude func([]marker.Pass) (Conclusion, error)
}

// A Unit is the smallest thing that can pass: a whole check, a package or a file.
type Unit struct {
	Name string
	// Inputs is what it is known to depend on before it runs.
	Inputs marker.Manifest
	// Note says why it depends on the whole tree, if that is known beforehand or from its last pass.
	Note string

	// Setting is the key of Inputs without the sources, if those reach the unit
	// only through a test binary. Other sources may link to the same binary.
	Setting string
	// Earlier is filled in by the engine: the passes in this Setting that would
	// hold if their binary were linked again.
	Earlier []marker.Pass
}

// A Conclusion is a check's word on the whole tree.
type Conclusion struct {
	Summary string
	// Failure is why the check fails although every unit passed.
	Failure string
	// Files is what to write into the user's tree, by path.
	Files map[string]string
}

// A Failure is a finding: at least one of Units is wrong.
type Failure struct {
	Units []*Unit
	// Dir is the directory that the paths in Output are relative to.
	Dir    string
	Output string
	// Remedy is the command that fixes it, if there is one.
	Remedy string
}

// For returns the enabled checks that apply to a tree.
func For(s *Source) []Check {
	var all []Check
	for _, name := range s.Config.CheckNames() {
		check := Check{Name: name, Check: s.Config.Checks[name]}
		needsGo := true
		switch {
		case check.Run != "":
			check.plan, check.fix, needsGo = planCustom, fixCustom, false
		case name == "fmt":
			check.plan, check.fix, check.ReadOnly = planFmt, fixFmt, true
		case name == "vet":
			check.plan, check.ReadOnly = planVet, true
		case name == "links":
			check.plan, check.ReadOnly, needsGo = planLinks, true, false
		case name == "rules":
			check.plan, check.ReadOnly, needsGo = planRules, true, false
		case name == "tidy":
			check.plan, check.fix, check.ReadOnly = planTidy, fixTidy, true
		case name == "test":
			check.plan = planTest
		}
		if !needsGo || len(s.moduleDirs) > 0 {
			all = append(all, check)
		}
	}
	return all
}

// Plan splits the check into units. It takes a snapshot only if it must ask
// the go command something that has not been asked before.
func (c Check) Plan(ctx context.Context, s *Source) (*Work, error) { return c.plan(ctx, s, c) }

// Fixes reports whether the check has a fix: any, or if files is not nil, one
// that works by file and is for one of those.
func (c Check) Fixes(files []string) bool {
	switch {
	case c.fix == nil, c.Run != "" && c.Fix == "":
		return false
	case files == nil:
		return true
	case c.Run == "":
		return c.Name == "fmt" && slices.ContainsFunc(files, func(file string) bool { return strings.HasSuffix(file, ".go") })
	default:
		return slices.ContainsFunc(files, c.Files.Match)
	}
}

// Fix applies the fix of a check that has one, in the snapshot. If wanted is
// not nil, it fixes only those files.
func (r *Runner) Fix(ctx context.Context, wanted func(path string) bool) error {
	return r.Check.fix(ctx, r, wanted)
}
