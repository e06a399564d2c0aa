package checks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/gotest"
	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// runtimeVariables are read by Go's runtime, which no observer sees.
var runtimeVariables = []string{"GODEBUG", "GOGC", "GOMAXPROCS", "GOMEMLIMIT", "GORACE", "TZ", "ZONEINFO"}

// A testPlan is the test check of one tree.
type testPlan struct {
	*packageUnits
	flags []string
	// narrowed holds the units whose unseen reads the user has declared.
	narrowed map[*Unit]bool
	// alone means that each package needs a go command of its own.
	alone bool
}

func planTest(ctx context.Context, s *Source, c Check) (*Work, error) {
	plan := &testPlan{flags: tagFlag(c), narrowed: map[*Unit]bool{}}
	// go test would repeat a part of what the vet check does.
	if vet := s.Config.Checks["vet"]; vet.On() && vet.Run == "" && vet.When == nil && len(vet.Flags) == 0 &&
		slices.Equal(vet.Tags, c.Tags) && !hasFlag(c.Flags, "tags") && maps.Equal(vet.SetEnv, c.SetEnv) {
		plan.flags = append(plan.flags, "-vet=off")
	}
	// With -coverpkg, a merged profile does not say which package ran what.
	plan.alone = c.Coverage != nil && hasFlag(c.Flags, "coverpkg")
	work, packages, err := planPackages(ctx, s, c, func(m *goModule) marker.Manifest {
		mode := fmt.Sprintf("%q coverage=%t godebug=%s", plan.flags, c.Coverage != nil, m.Godebug)
		facts := append(variables(c, runtimeVariables), m.tree.links, marker.Fact{Kind: marker.Definition, Name: "the way tests are built", Value: mode})
		if plan.alone {
			facts = append(facts, s.wholeTree())
		}
		return facts
	})
	if err != nil {
		return nil, err
	}
	plan.packageUnits = packages
	if err := plan.addUnseen(ctx, s, c, work.Units); err != nil {
		return nil, err
	}
	if c.Coverage != nil {
		work.Conclude = func(passes []marker.Pass) (Conclusion, error) { return concludeCoverage(*c.Coverage, passes) }
	} else {
		plan.addSettings(work.Units)
	}
	work.Run = func(ctx context.Context, r *Runner, units []*Unit) error {
		return packages.byModule(units, func(m *goModule, units []*Unit) error { return plan.runModule(ctx, r, m, units) })
	}
	return work, nil
}

func (t *testPlan) runModule(ctx context.Context, r *Runner, m *goModule, units []*Unit) error {
	env, settings, err := m.buildEnv(ctx, r)
	if err != nil {
		return err
	}
	toolchain := gotest.Toolchain{Root: settings["GOROOT"], Version: settings["GOVERSION"], ModCache: settings["GOMODCACHE"]}
	flags := append(strings.Fields(settings["GOFLAGS"]), r.Check.Flags...)
	// The observer takes the one overlay that a build can have.
	observable := !hasFlag(flags, "overlay") && gotest.Observable(ctx, toolchain, env, buildFlags(r.Check))
	run := func(units []*Unit, more ...string) error {
		dir, err := sys.TempDir()
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		observer := &gotest.Observer{Program: "go"}
		if observable {
			if observer, err = gotest.NewObserver(toolchain, r.snapshot.Dir, dir); err != nil {
				return err
			}
		}
		for _, unit := range units {
			for _, pass := range unit.Earlier {
				observer.Excuse(pass.Binary)
			}
		}
		return t.runBatch(ctx, r, testBatch{
			module: m, units: units, env: slices.Concat(env, observer.Env), flags: more, observer: observer,
			wrapped: hasFlag(flags, "exec") || hasFlag(flags, "toolexec"), profile: filepath.Join(dir, "profile"),
		})
	}
	if t.alone {
		for _, unit := range units {
			if err := run([]*Unit{unit}); err != nil {
				return err
			}
		}
		return nil
	}
	if batch, rest, kept := t.shelve(units); kept != nil && !hasFlag(flags, "ldflags") && !hasFlag(flags, "o") {
		shelf := gotest.Shelf(r.snapshot.Private("tests-" + marker.Hash(m.Dir)))
		if err := run(batch, shelf.Open()...); err != nil {
			return err
		}
		shelf.Close(kept)
		units = rest
	}
	return inBatches(units, env, t.importPath, func(units []*Unit, _ []string) error { return run(units) })
}

// shelve picks the units that run with a [gotest.Shelf]: those that depend on
// the whole tree, whose binaries are kept, and as many others as can share their command.
func (t *testPlan) shelve(units []*Unit) (batch, rest []*Unit, kept []string) {
	taken := map[string]*Unit{}
	nameOf := func(unit *Unit) string { return strings.ToLower(gotest.BinaryName(t.importPath(unit))) }
	for _, unit := range units {
		if path := t.importPath(unit); unit.Note != "" && path != allPackages && len(kept) < gotest.ShelfSize && taken[nameOf(unit)] == nil {
			taken[nameOf(unit)], kept = unit, append(kept, path)
		}
	}
	for _, unit := range units {
		name := nameOf(unit)
		if taken[name] == unit || taken[name] == nil && len(taken) < 2*gotest.ShelfSize {
			taken[name], batch = unit, append(batch, unit)
		} else {
			rest = append(rest, unit)
		}
	}
	return batch, rest, kept
}

// A testBatch is one go test command.
type testBatch struct {
	module   *goModule
	units    []*Unit
	env      []string
	flags    []string
	observer *gotest.Observer
	// wrapped means that go starts a program of the user's, whose reads are not seen.
	wrapped bool
	profile string
}

func (t *testPlan) runBatch(ctx context.Context, r *Runner, b testBatch) error {
	// -count=1 keeps Go's own cache out: it misses some of what tests read.
	args := slices.Concat([]string{b.observer.Program, "test", "-json", "-count=1", "-fullpath"}, t.flags, b.flags, b.observer.Flags)
	if r.Check.Coverage != nil {
		args = append(args, "-coverprofile="+b.profile)
	}
	waiting := map[string]*Unit{}
	for _, unit := range b.units {
		args, waiting[t.importPath(unit)] = append(args, t.importPath(unit)), unit
	}
	verdicts := map[*Unit]gotest.Verdict{}
	var buildOutput string
	failures := len(r.Failures)
	events := &gotest.Events{Other: new(sys.Excerpt), OnVerdict: func(v gotest.Verdict) {
		unit := waiting[v.Package]
		delete(waiting, v.Package)
		if r.OnProgress != nil {
			r.OnProgress()
		}
		failure := Failure{Units: b.units, Dir: b.module.Dir, Output: v.Output}
		if unit != nil {
			verdicts[unit], failure.Units = v, []*Unit{unit}
		}
		if v.BuildFailed {
			buildOutput += v.Output
		}
		if !v.Passed {
			r.fail(failure)
		}
	}}
	output, code, err := r.exec(ctx, command{dir: b.module.Dir, env: b.env, args: append(args, r.Check.Flags...), stdout: events})
	output = events.Other.String() + output
	if stopped, ok := errors.AsType[*Stopped](err); ok {
		stopped.Output = events.Unfinished() + output
	}
	if err == nil && code == 0 && b.module.graph == nil {
		verdicts[b.units[0]], waiting = gotest.Verdict{Passed: true}, nil // The one unit is the whole module.
	}
	if err == nil && len(r.Failures) == failures && (code != 0 || len(waiting) > 0) {
		// No package owns this failure, so no verdict can be trusted.
		r.fail(Failure{Units: b.units, Dir: b.module.Dir, Output: output + events.Unfinished() + "go test gave no verdict on some packages\n"})
		return goTrouble(output)
	}
	if err != nil && r.Check.Coverage != nil {
		return err // The profile is not complete.
	}
	return errors.Join(err, t.record(ctx, r, b, verdicts), goTrouble(buildOutput))
}
