package golang

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/golang/gotest"
	"github.com/treemark/treemark/internal/plaintext"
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
type testPlan struct {
	*packageUnits
	*checks.Input
	// vetRuns means that the vet check runs too, and does all that go test's own vet would.
	vetRuns bool
	// declaredReads holds the units whose unobservable reads the user has declared.
	declaredReads map[*checks.Unit]bool
	// alone means that each package needs a go command of its own.
	alone bool
}

// testData is the Data of a package's pass.
type testData struct {
	Coverage string `json:"coverage,omitempty"`
	// Unvetted means that go test's own vet was left to the vet check.
	Unvetted bool `json:"unvetted,omitempty"`
}

func dataOf(pass marker.Pass) (data testData) {
	_ = json.Unmarshal(pass.Data, &data) // The store has checked it.
	return data
}

func (s *Suite) planTest(ctx context.Context, in *checks.Input) (*checks.Plan, error) {
	settings := in.Settings
	t := &testPlan{Input: in, vetRuns: s.vetCovers(in), declaredReads: map[*checks.Unit]bool{}}
	// With -coverpkg, a merged profile does not say which package ran what.
	t.alone = settings.Coverage != nil && hasFlag(settings.Flags, "coverpkg")
	plan, packages, err := s.planPackages(ctx, in, settings.VariableRefs(runtimeVariables), func(m *goModule) marker.Manifest {
		mode := fmt.Sprintf("coverage=%t godebug=%s", settings.Coverage != nil, m.Godebug)
		facts := marker.Manifest{m.tree.links, {Kind: marker.Definition, Name: "the way tests are built", Value: mode}}
		if t.alone {
			facts = append(facts, checks.WholeTree(in.Tree))
		}
		return facts
	})
	if err != nil {
		return nil, err
	}
	t.packageUnits = packages
	if err := t.addUnobservable(ctx, plan.Units); err != nil {
		return nil, err
	}
	if settings.Coverage != nil {
		plan.Conclude = func(passes []marker.Pass) (checks.Conclusion, error) {
			return concludeCoverage(*settings.Coverage, passes)
		}
	}
	plan.Outdated = func(_ context.Context, _ *checks.Unit, pass marker.Pass) string {
		if dataOf(pass).Unvetted && !t.vetRuns {
			return "it passed beside vet, which does not run now"
		}
		return ""
	}
	plan.Run = func(ctx context.Context, x checks.Exec, units []*checks.Unit, report checks.Reporter) error {
		return byModule(units, packages.module, func(m *goModule, units []*checks.Unit) error {
			return t.runModule(ctx, x, m, units, report)
		})
	}
	return plan, nil
}

// vetCovers reports whether the vet check is in this run, and sees the files that the tests do.
func (s *Suite) vetCovers(in *checks.Input) bool {
	vet, test := s.config.Checks["vet"], in.Settings
	return slices.Contains(in.Alongside, "vet") && vet.Run == "" && len(vet.Flags) == 0 &&
		slices.Equal(buildFlags(vet), buildFlags(test)) && maps.Equal(vet.SetEnv, test.SetEnv)
}

func (t *testPlan) runModule(ctx context.Context, x checks.Exec, m *goModule, units []*checks.Unit, report checks.Reporter) error {
	env, settings, err := m.buildEnv(ctx, x)
	if err != nil {
		return err
	}
	toolchain := gotest.Toolchain{Root: settings["GOROOT"], Version: settings["GOVERSION"], ModCache: settings["GOMODCACHE"]}
	flags := append(strings.Fields(settings["GOFLAGS"]), t.Settings.Flags...)
	// The observer takes the one overlay that a build can have.
	observable := !hasFlag(flags, "overlay") && gotest.Observable(ctx, toolchain, env, buildFlags(t.Settings))
	run := func(units []*checks.Unit, _ []string) error {
		dir, err := sys.TempDir()
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		observer := &gotest.Observer{}
		command := []string{"go", "test"}
		var goEnv []string
		if observable {
			var goroot string
			if goroot, goEnv, err = toolchain.Overlayable(); err != nil {
				return err
			}
			overlay, err := gotest.Overlay(dir, gotest.ObserverFiles(goroot))
			if err != nil {
				return err
			}
			command = []string{filepath.Join(goroot, "bin", "go"), "test", overlay}
			if observer, err = gotest.NewObserver(x.Path("."), dir); err != nil {
				return err
			}
		}
		return t.runBatch(ctx, testBatch{
			exec: x, report: report, module: m, units: units, env: slices.Concat(env, goEnv, observer.Env), observer: observer, command: command,
			wrapped: hasFlag(flags, "exec") || hasFlag(flags, "toolexec"), profile: filepath.Join(dir, "profile"),
		})
	}
	if !t.alone {
		return checks.InBatches(units, env, t.importPath, run)
	}
	for _, unit := range units {
		if err := run([]*checks.Unit{unit}, nil); err != nil {
			return err
		}
	}
	return nil
}

// A testBatch is one go test command.
type testBatch struct {
	exec     checks.Exec
	report   checks.Reporter
	module   *goModule
	units    []*checks.Unit
	env      []string
	command  []string
	observer *gotest.Observer
	// wrapped means that go starts a program of the user's, whose reads are not seen.
	wrapped bool
	profile string
}

func (t *testPlan) runBatch(ctx context.Context, b testBatch) error {
	// -count=1 keeps Go's own cache out: it misses some of what tests read.
	args := slices.Concat(b.command, []string{"-json", "-count=1", "-fullpath"}, tagFlag(t.Settings))
	if t.vetRuns {
		args = append(args, "-vet=off")
	}
	if t.Settings.Coverage != nil {
		args = append(args, "-coverprofile="+b.profile)
	}
	waiting := map[string]*checks.Unit{}
	for _, unit := range b.units {
		args = append(args, t.importPath(unit))
		waiting[t.importPath(unit)] = unit
	}
	verdicts := map[*checks.Unit]gotest.Verdict{}
	var buildOutput string
	anyFailed := false
	events := &gotest.Events{Other: new(plaintext.Excerpt), OnVerdict: func(v gotest.Verdict) {
		unit := waiting[v.Package]
		delete(waiting, v.Package)
		if v.BuildFailed {
			buildOutput += v.Output
		}
		anyFailed = anyFailed || !v.Passed
		if unit != nil {
			verdicts[unit] = v
		} else if !v.Passed {
			b.report.Fail(checks.Failure{Units: b.units, Dir: b.module.Dir, Output: v.Output})
		}
	}}
	exit, err := b.exec.Run(ctx, checks.Command{Dir: b.module.Dir, Env: b.env, Args: append(args, t.Settings.Flags...), Stdout: events})
	output := events.Other.String() + exit.Output
	if stopped, ok := errors.AsType[*checks.Stopped](err); ok {
		stopped.Output = events.Unfinished() + output
	}
	if err == nil && exit.Code == 0 && b.module.graph == nil {
		verdicts[b.units[0]] = gotest.Verdict{Passed: true} // The one unit is the whole module.
		waiting = nil
	}
	if err == nil && !anyFailed && (exit.Code != 0 || len(waiting) > 0) {
		// No package owns this failure, so no verdict can be trusted.
		b.report.Fail(checks.Failure{Units: b.units, Dir: b.module.Dir, Output: output + events.Unfinished() + "go test gave no verdict on some packages\n"})
		return infrastructureError(output)
	}
	if err != nil && t.Settings.Coverage != nil {
		return err // The profile is not complete.
	}
	return errors.Join(err, t.reportVerdicts(context.WithoutCancel(ctx), b, verdicts), infrastructureError(buildOutput))
}

// reportVerdicts reports on each package that ran, with what it was seen to read.
func (t *testPlan) reportVerdicts(ctx context.Context, b testBatch, verdicts map[*checks.Unit]gotest.Verdict) error {
	logs := b.observer.Reads()
	profile, _ := os.ReadFile(b.profile)
	profiles := splitProfile(string(profile))
	for _, unit := range b.units {
		verdict, ran := verdicts[unit]
		if !ran {
			continue
		}
		o, err := t.observe(ctx, b.exec, observedRun{unit: unit, reads: logs[unit.Name], wrapped: b.wrapped, failed: !verdict.Passed})
		if err != nil {
			return err
		}
		if !verdict.Passed || o.fault != "" {
			b.report.Fail(checks.Failure{Units: []*checks.Unit{unit}, Dir: b.module.Dir, Output: verdict.Output + o.fault + o.hint, Seen: o.seen})
			continue
		}
		pass := marker.Pass{Seconds: verdict.Seconds, Seen: o.seen, WholeTreeReason: o.wholeTreeReason}
		data := testData{Coverage: profiles[t.importPath(unit)], Unvetted: t.vetRuns}
		if len(b.units) == 1 {
			data.Coverage = string(profile)
		}
		if pass.Data, err = json.Marshal(data); err != nil {
			return err
		}
		b.report.Pass(unit, pass)
	}
	return nil
}
