package golang

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/golang/gotest"
	"github.com/treemark/treemark/internal/golang/linkonce"
	"github.com/treemark/treemark/internal/golang/reach"
	"github.com/treemark/treemark/internal/machine"
	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// runtimeVariables are read by Go's runtime, which no observer sees.
var runtimeVariables = []string{"GODEBUG", "GOGC", "GOMAXPROCS", "GOMEMLIMIT", "GORACE", "TZ", "ZONEINFO"}

// Test returns the test check.
func (s *Suite) Test() checks.Check {
	return s.check(checks.Check{
		Name: "test", Doc: "Each package's tests pass.",
		Tier: checks.CI, Unit: "package", Keys: []string{"flags", "tags", "packages", "coverage", "plain", "retries"},
		Shardable: true, Compiles: true,
		Plan: s.planTest,
	})
}

// A testPlan is the test check of one tree.
//
// A package's key holds its test files, and not the code under test. That is in
// each pass, as the footprint of what the run executed.
type testPlan struct {
	*packageUnits
	*checks.Input
	// vetRuns means that the vet check runs too. It does all that go test's own vet
	// would, and proves that the code which no test executes still compiles.
	vetRuns bool
	// declaredReads holds the units whose unobservable reads the user has declared.
	declaredReads map[*checks.Unit]bool
	// alone means that each package needs a go command of its own.
	alone bool
	// unchanged holds the footprints that were found to hold for some exact sources.
	unchanged func() checks.Table
	layouts   sys.OncePerKey[*goModule, *linkonce.Layout]
}

// testData is the Data of a package's pass.
type testData struct {
	// Sources covers all that the package was built from.
	Sources string `json:"sources"`
	// Footprint is the part of that which the verdict depends on. Without one, it is in the key.
	Footprint *reach.Footprint `json:"footprint,omitempty"`
	// Unvetted means that go test's own vet was left to the vet check.
	Unvetted bool   `json:"unvetted,omitempty"`
	Coverage string `json:"coverage,omitempty"`
}

func dataOf(pass marker.Pass) (data testData) {
	_ = json.Unmarshal(pass.Data, &data) // The store has checked it.
	return data
}

func (s *Suite) planTest(ctx context.Context, in *checks.Input) (*checks.Plan, error) {
	settings := in.Settings
	tree, err := s.load(ctx, in.Tree)
	if err != nil {
		return nil, err
	}
	hasRaceFiles := false
	for _, header := range tree.headers {
		hasRaceFiles = hasRaceFiles || header.NamesRace
	}
	t := &testPlan{Input: in, vetRuns: s.vetCovers(in, hasRaceFiles), declaredReads: map[*checks.Unit]bool{}}
	t.unchanged = sync.OnceValue(func() checks.Table { return in.Tree.Table("unchanged footprints") })
	// With -coverpkg, a merged profile does not say which package ran what.
	t.alone = settings.Coverage != nil && hasFlag(settings.Flags, "coverpkg")
	how := packagePlan{refs: settings.VariableRefs(runtimeVariables), more: t.moduleInputs, inputs: t.packageInputs}
	if in.Focus != nil && len(in.Focus.Packages) > 0 {
		how.focus = in.Focus.Packages
	}
	plan, packages, err := s.planPackages(ctx, in, how)
	if err != nil {
		return nil, err
	}
	t.packageUnits = packages
	if pattern := how.focus.unmatched(packages); pattern != "" {
		return nil, fmt.Errorf("there is no package to test in %s: give a directory that has Go files", pattern)
	}
	if err := t.addUnobservable(ctx, plan.Units); err != nil {
		return nil, err
	}
	plan.Outdated = t.outdated
	plan.Unconfirmed = t.unconfirmed
	plan.Remark = t.remark
	plan.Conclude = t.conclude
	plan.Run = func(ctx context.Context, x checks.Exec, units []*checks.Unit, report checks.Reporter) error {
		return byModule(units, packages.module, func(m *goModule, units []*checks.Unit) error {
			return t.runModule(ctx, x, m, units, report)
		})
	}
	return plan, nil
}

// vetCovers reports whether the vet check is in this run, and sees the files that the tests do.
// The race detector changes which those are only if some file is for it, or against it.
func (s *Suite) vetCovers(in *checks.Input, hasRaceFiles bool) bool {
	vet, test := s.config.Checks["vet"], in.Settings
	testFlags := buildFlags(test)
	if !hasRaceFiles {
		testFlags = slices.DeleteFunc(testFlags, func(flag string) bool { return flag == "-race" })
	}
	return slices.Contains(in.Alongside, "vet") && vet.Run == "" && len(vet.Flags) == 0 &&
		slices.Equal(buildFlags(vet), testFlags) && maps.Equal(vet.SetEnv, test.SetEnv)
}

func (t *testPlan) moduleInputs(m *goModule) marker.Manifest {
	mode := fmt.Sprintf("coverage=%t godebug=%s", t.Settings.Coverage != nil, m.Godebug)
	facts := marker.Manifest{m.tree.links, {Kind: marker.Definition, Name: "the way tests are built", Value: mode}}
	if t.alone {
		facts = append(facts, checks.WholeTree(t.Tree))
	}
	return facts
}

// hasFootprint reports whether a package's passes hold its code, so that its key does not.
func (t *testPlan) hasFootprint(m *goModule, importPath string) bool {
	return t.whyAlwaysPlain(m) == "" && !m.tests[importPath].broken && m.graph[importPath].HasTests
}

func (t *testPlan) packageInputs(m *goModule, importPath string) marker.Manifest {
	switch {
	case t.hasFootprint(m, importPath):
		return marker.Manifest{m.tree.Part(marker.Part, "its test files", m.tests[importPath].files)}
	case t.whyAlwaysPlain(m) == "" && knowsVet(m.release):
		return nil // Without tests, it is only compiled and vetted.
	}
	return m.wholeInputs(importPath)
}

// whyAlwaysPlain says why, by the configuration, the go command must build and run the tests, or returns "".
func (t *testPlan) whyAlwaysPlain(m *goModule) string {
	_, err := gotest.SortFlags(t.Settings.Flags)
	switch {
	case t.Settings.Plain:
		return "it has plain = true"
	case t.Settings.Coverage != nil:
		return "it measures coverage"
	case err != nil:
		return err.Error()
	case !linkonce.Supported(m.release):
		return "sharing a binary needs Linux, on amd64 or arm64, and Go 1.21"
	}
	return ""
}

// whyPlain is [testPlan.whyAlwaysPlain] for this run, whose go command has these GOFLAGS.
func (t *testPlan) whyPlain(m *goModule, goFlags []string) string {
	_, err := gotest.SortFlags(goFlags)
	switch {
	case t.Audit:
		return "--force audits the quicker way"
	case t.Focus != nil && (len(t.Focus.Flags) > 0 || t.Focus.Verbose != nil):
		return "it was given flags"
	case err != nil:
		return err.Error()
	}
	return t.whyAlwaysPlain(m)
}

func (t *testPlan) layout(ctx context.Context, m *goModule) (*linkonce.Layout, error) {
	return t.layouts.Get(m, func() (*linkonce.Layout, error) {
		packages, err := m.program.Tested(ctx)
		if err != nil {
			return nil, err
		}
		return linkonce.NewLayout(m.graph, m.tree.Listing(), m.Dir, packages), nil
	})
}

// remark says why a package would not be in the shared binary.
func (t *testPlan) remark(ctx context.Context, unit *checks.Unit) string {
	m, importPath := t.module[unit], t.importPath(unit)
	if m.tests[importPath].broken || !m.graph[importPath].HasTests {
		return ""
	}
	if why := t.whyPlain(m, strings.Fields(machine.GoFlags(t.Tree.Getenv))); why != "" {
		return "by plain go test, since " + why
	}
	layout, err := t.layout(ctx, m)
	if err != nil {
		return ""
	}
	if way, why := layout.WayOf(importPath); way != linkonce.Shared {
		return "in a binary of its own, since " + why
	}
	return ""
}

func (t *testPlan) outdated(ctx context.Context, unit *checks.Unit, pass marker.Pass) string {
	m, importPath := t.module[unit], t.importPath(unit)
	data := dataOf(pass)
	if data.Footprint == nil || data.Sources == m.tests[importPath].fact.Value {
		return ""
	}
	return t.changeSince(ctx, m, importPath, *data.Footprint)
}

// unconfirmed asks for go test's own vetting where the vet check does not stand in for it.
func (t *testPlan) unconfirmed(unit *checks.Unit, pass marker.Pass) string {
	data := dataOf(pass)
	if t.vetRuns || !data.Unvetted && data.Sources == t.module[unit].tests[t.importPath(unit)].fact.Value {
		return ""
	}
	return "only go test's own vet, since the tests have passed and the vet check does not run now"
}

func (t *testPlan) changeSince(ctx context.Context, m *goModule, importPath string, then reach.Footprint) string {
	// Finding out means parsing, so the answer is kept for these exact sources.
	key := marker.Hash(m.build + m.tests[importPath].fact.Value + string(then.Digest) + string(then.Functions))
	if _, known := t.unchanged().Get(key); known {
		return ""
	}
	change, err := m.program.ChangeSince(ctx, importPath, then)
	if err != nil {
		return err.Error()
	}
	if change == "" {
		t.unchanged().Set(key, "")
	}
	return change
}

func (t *testPlan) conclude(passes []marker.Pass) (checks.Conclusion, error) {
	if t.Settings.Coverage == nil {
		return checks.Conclusion{}, nil
	}
	return concludeCoverage(*t.Settings.Coverage, passes)
}
