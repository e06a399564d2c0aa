package golang

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/golang/gotest"
)

// runPlainly leaves building and running to the go command.
func (r *testRun) runPlainly(ctx context.Context, units []*checks.Unit) error {
	if !r.alone {
		return checks.InBatches(units, r.env, r.importPath, func(units []*checks.Unit, _ []string) error {
			return r.runBatch(ctx, units)
		})
	}
	for _, unit := range units {
		if err := r.runBatch(ctx, []*checks.Unit{unit}); err != nil {
			return err
		}
	}
	return nil
}

// A plainBatch is one `go test` command, and then any retries.
type plainBatch struct {
	*testRun
	// command starts the go command, and batchEnv is its environment.
	command  []string
	batchEnv []string
	observer *gotest.Observer
	profile  string
}

func (r *testRun) newBatch() (*plainBatch, error) {
	dir, err := r.newDir("batch")
	if err != nil {
		return nil, err
	}
	b := &plainBatch{testRun: r, command: []string{"go", "test"}, batchEnv: r.env, observer: &gotest.Observer{}}
	b.profile = filepath.Join(dir, "profile")
	if r.probes == nil {
		return b, nil
	}
	if b.command, err = r.goWith("test", nil); err != nil {
		return nil, err
	}
	if b.observer, err = gotest.NewObserver(r.exec.Path("."), dir); err != nil {
		return nil, err
	}
	b.batchEnv = slices.Concat(r.env, r.goEnv, b.observer.Env, []string{r.results.Env()})
	return b, nil
}

// errProbesRefused means that the probes do not compile with this toolchain.
var errProbesRefused = errors.New("the probes do not compile")

func (r *testRun) runBatch(ctx context.Context, units []*checks.Unit) error {
	b, err := r.newBatch()
	if err != nil {
		return err
	}
	// A failure is reported at once, unless it may be retried. Passes wait for the profile.
	reported := map[*checks.Unit]bool{}
	var faults []error
	reportEarly := func(unit *checks.Unit, a attempt) {
		if !a.passed && !a.buildFailed && r.Settings.Retries == 0 && !reported[unit] {
			reported[unit] = true
			faults = append(faults, r.conclude(ctx, b.runOf(unit, a, b.observer.Reads())))
		}
	}
	var coverFlags []string
	if r.Settings.Coverage != nil {
		coverFlags = []string{"-coverprofile=" + b.profile}
	}
	attempts, err := b.goTest(ctx, units, coverFlags, reportEarly)
	if errors.Is(err, errProbesRefused) {
		r.probes = nil
		return r.runBatch(ctx, units)
	}
	if err != nil && r.Settings.Coverage != nil {
		return err // The profile is not complete.
	}
	for _, unit := range units {
		if first, ran := attempts[unit]; ran && !reported[unit] && err == nil {
			attempts[unit], err = r.retry(first, func(pattern string) (attempt, error) { return b.again(ctx, unit, pattern) })
		}
	}
	logs := b.observer.Reads()
	profile, _ := os.ReadFile(b.profile)
	profiles := splitProfile(string(profile))
	for _, unit := range units {
		if a, ran := attempts[unit]; ran && !reported[unit] {
			run := b.runOf(unit, a, logs)
			run.coverage = profiles[r.importPath(unit)]
			if len(units) == 1 {
				run.coverage = string(profile)
			}
			faults = append(faults, r.conclude(ctx, run))
		}
	}
	return errors.Join(append(faults, err)...)
}

func (b *plainBatch) runOf(unit *checks.Unit, a attempt, logs map[string]*gotest.Reads) packageRun {
	wrapped := hasFlag(b.userFlags(), "exec") || hasFlag(b.userFlags(), "toolexec")
	return packageRun{attempt: a, observedRun: observedRun{unit: unit, reads: logs[unit.Name], wrapped: wrapped}}
}

func (b *plainBatch) again(ctx context.Context, unit *checks.Unit, pattern string) (attempt, error) {
	var flags []string
	if pattern != "" {
		flags = []string{"-run=" + pattern}
	}
	attempts, err := b.goTest(ctx, []*checks.Unit{unit}, flags, func(*checks.Unit, attempt) {})
	return attempts[unit], err
}

// args puts more after the user's flags, but before any that are for the test binary alone.
func (b *plainBatch) args(importPaths, more []string) []string {
	// -count=1 keeps Go's own cache out: it misses some of what tests read.
	args := slices.Concat(b.command, []string{"-count=1"}, tagFlag(b.Settings), b.cacheFlags(b.userFlags()))
	if b.vetRuns {
		args = append(args, "-vet=off")
	}
	var focus []string
	if b.Focus != nil {
		focus = slices.Clone(b.Focus.Flags)
		if b.Focus.Verbose != nil {
			args = append(args, "-v")
		}
	}
	ownFlags, ownArgs := cutAtArgs(b.Settings.Flags)
	focusFlags, focusArgs := cutAtArgs(focus)
	args = slices.Concat(args, importPaths, ownFlags, focusFlags, more)
	if len(ownArgs)+len(focusArgs) > 0 {
		args = slices.Concat(args, []string{"-args"}, ownArgs, focusArgs)
	}
	return args
}

func cutAtArgs(flags []string) (before, after []string) {
	if i := slices.IndexFunc(flags, func(flag string) bool { return flag == "-args" || flag == "--args" }); i >= 0 {
		return flags[:i], flags[i+1:]
	}
	return flags, nil
}

// goTest returns how each package ended. One that it leaves out has been reported as failed, or was stopped.
func (b *plainBatch) goTest(
	ctx context.Context, units []*checks.Unit, flags []string, ended func(*checks.Unit, attempt),
) (map[*checks.Unit]attempt, error) {
	attempts := map[*checks.Unit]attempt{}
	output := b.newOutput(units, attempts, ended)
	printed, err := b.newTranscript()
	if err != nil {
		return nil, err
	}
	defer printed.close(b.report)
	stdout := io.MultiWriter(output, printed)
	if b.Focus != nil && b.Focus.Verbose != nil {
		stdout = io.MultiWriter(stdout, b.Focus.Verbose)
	}
	for _, unit := range units {
		b.report.Start(unit)
	}
	args := b.args(b.importPaths(units), flags)
	exit, err := b.exec.Run(ctx, checks.Command{Dir: b.m.Dir, Env: b.batchEnv, Args: args, Stdout: stdout})
	if stopped, ok := errors.AsType[*checks.Stopped](err); ok {
		for _, unit := range units {
			stopped.Output += unfinished(b.results.Take(b.exec.Path(unit.Name)))
		}
		stopped.Output += output.Rest()
	}
	if err != nil {
		return attempts, err
	}
	if b.probes != nil && strings.Contains("\n"+exit.Output, "\n# testing\n") {
		return nil, errProbesRefused
	}
	if b.m.graph == nil { // The one unit is the whole module.
		whole := attempt{passed: exit.Code == 0, buildFailed: true, output: exit.Output + printed.excerpt.String()}
		return map[*checks.Unit]attempt{units[0]: whole}, InfrastructureError(exit.Output)
	}
	return b.account(units, attempts, exit, output.Rest()), InfrastructureError(exit.Output)
}

func (b *plainBatch) newOutput(
	units []*checks.Unit, attempts map[*checks.Unit]attempt, ended func(*checks.Unit, attempt),
) *gotest.Output {
	output := &gotest.Output{Packages: map[string]bool{}}
	byPath := map[string]*checks.Unit{}
	for _, unit := range units {
		byPath[b.importPath(unit)] = unit
		output.Packages[b.importPath(unit)] = true
	}
	output.OnVerdict = func(v gotest.Verdict) {
		unit := byPath[v.Package]
		if earlier, ran := attempts[unit]; ran && !earlier.passed {
			return
		}
		a := attempt{passed: v.Passed, buildFailed: v.BuildFailed, output: v.Output, seconds: v.Seconds}
		a.tests = b.results.Take(b.exec.Path(unit.Name))
		if b.probes == nil {
			a.tests = gotest.FailedIn(v.Output)
		}
		attempts[unit] = a
		ended(unit, a)
	}
	return output
}

// account gives the compiler's errors to the first package that did not build,
// and fails the packages that go test gave no verdict on.
func (b *plainBatch) account(
	units []*checks.Unit, attempts map[*checks.Unit]attempt, exit checks.Exit, rest string,
) map[*checks.Unit]attempt {
	var unjudged []*checks.Unit
	anyFailed := false
	errorText := exit.Output
	for _, unit := range units {
		a, ran := attempts[unit]
		if !ran {
			unjudged = append(unjudged, unit)
		}
		anyFailed = anyFailed || ran && !a.passed
		if a.buildFailed {
			a.output = errorText + a.output
			attempts[unit] = a
			errorText = ""
		}
	}
	if anyFailed && hasFlag(b.userFlags(), "failfast") {
		return attempts
	}
	if exit.Code != 0 && !anyFailed {
		unjudged = units // No package owns this failure, so no verdict can be trusted.
		clear(attempts)
	}
	if len(unjudged) > 0 {
		text := errorText + rest + "go test gave no verdict on some packages\n"
		b.report.Fail(aboutModule(checks.Failure{Units: unjudged, Dir: b.m.Dir, Output: text}))
	}
	return attempts
}
