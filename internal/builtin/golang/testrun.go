package golang

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/golang/gotest"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// A testRun runs some packages' tests in one module.
type testRun struct {
	*testPlan
	*builder
	m      *goModule
	report checks.Reporter
	// dir is temporary.
	dir string

	// goroot is the toolchain's, under a name that can be overlaid, and goEnv what its go command needs.
	goroot string
	goEnv  []string
	// probes is the overlay that observes tests and logs their results. It is nil if this toolchain cannot have it.
	probes  map[string]string
	results gotest.ResultLog
}

func (t *testPlan) runModule(ctx context.Context, x checks.Exec, m *goModule, units []*checks.Unit, report checks.Reporter) error {
	b, err := m.builder(ctx, x)
	if err != nil {
		return err
	}
	dir, err := sys.TempDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	r := &testRun{testPlan: t, builder: b, m: m, report: report, dir: sys.RealPath(dir)}
	if err := r.prepareProbes(ctx); err != nil {
		return err
	}
	if r.probes != nil && t.whyPlain(m, b.goFlags) == "" {
		if units, err = r.runDirectly(ctx, units); err != nil {
			return err
		}
	}
	return r.runPlainly(ctx, units)
}

func (r *testRun) prepareProbes(ctx context.Context) (err error) {
	toolchain := gotest.Toolchain{Root: r.settings["GOROOT"], Version: r.settings["GOVERSION"], ModCache: r.settings["GOMODCACHE"]}
	// The probes take the one overlay that a build can have.
	if hasFlag(r.userFlags(), "overlay") || !gotest.Observable(ctx, toolchain, r.env, buildFlags(r.Settings)) {
		return nil
	}
	if r.goroot, r.goEnv, err = toolchain.Overlayable(); err != nil {
		return err
	}
	if r.probes = gotest.ResultFiles(r.goroot); r.probes == nil {
		return nil
	}
	maps.Copy(r.probes, gotest.ObserverFiles(r.goroot))
	results, err := r.newDir("results")
	r.results = gotest.ResultLog(results)
	return err
}

func (r *testRun) newDir(name string) (string, error) { return os.MkdirTemp(r.dir, name) }

// userFlags is every flag that the user gives go test, by whatever means.
func (r *testRun) userFlags() []string {
	flags := slices.Concat(r.goFlags, r.Settings.Flags)
	if r.Focus != nil {
		flags = append(flags, r.Focus.Flags...)
	}
	return flags
}

// goWith returns the start of a go command whose build has the probes and more files.
func (r *testRun) goWith(subcommand string, more map[string]string) ([]string, error) {
	dir, err := r.newDir("overlay")
	if err != nil {
		return nil, err
	}
	files := maps.Clone(r.probes)
	maps.Copy(files, more)
	flag, err := gotest.Overlay(dir, files)
	return []string{filepath.Join(r.goroot, "bin", "go"), subcommand, flag}, err
}

// An attempt is one run of one package's tests.
type attempt struct {
	passed bool
	// buildFailed means that no test ran.
	buildFailed bool
	output      string
	tests       []marker.Test
	seconds     float64
	flaky       bool
}

// retry runs what failed again, as often as the settings allow. Again is given
// a pattern for -run, or "" if all the tests must run.
func (r *testRun) retry(first attempt, again func(pattern string) (attempt, error)) (attempt, error) {
	last := first
	for range r.Settings.Retries {
		if last.passed || last.buildFailed {
			break
		}
		next, err := again(r.failedPattern(last.tests))
		if err != nil {
			return last, err
		}
		next.tests = afterRetry(last.tests, next.tests)
		next.seconds += last.seconds
		next.flaky = next.passed
		last = next
	}
	return last, nil
}

// failedPattern is "" if a failure may have kept other tests from running.
func (r *testRun) failedPattern(tests []marker.Test) string {
	var names []string
	for _, test := range tests {
		if test.Status == marker.TestUnfinished {
			return ""
		}
		if test.Status == marker.TestFailed && !strings.Contains(test.Name, "/") {
			names = append(names, regexp.QuoteMeta(test.Name))
		}
	}
	if len(names) == 0 || r.probes == nil || hasFlag(r.userFlags(), "failfast") {
		return ""
	}
	return "^(" + strings.Join(names, "|") + ")$"
}

// afterRetry returns each test as it last ended. One that has both failed and passed is flaky.
func afterRetry(before, retried []marker.Test) []marker.Test {
	tests := slices.Clone(before)
	index := map[string]int{}
	for i, test := range tests {
		index[test.Name] = i
	}
	for _, test := range retried {
		i, ranBefore := index[test.Name]
		if !ranBefore {
			tests = append(tests, test)
			continue
		}
		if was := tests[i].Status; test.Status == marker.TestPassed && was != marker.TestPassed && was != marker.TestSkipped {
			test.Status = marker.TestFlaky
		}
		tests[i] = test
	}
	return tests
}

// A packageRun is all that came of one package's tests.
type packageRun struct {
	attempt
	observedRun
	// executed says which functions ran, if that is known.
	executed func(slot uint32) bool
	coverage string
}

// conclude reports on a package.
func (r *testRun) conclude(ctx context.Context, run packageRun) error {
	ctx = context.WithoutCancel(ctx)
	unit, importPath := run.unit, r.importPath(run.unit)
	run.failed = !run.passed
	seen, err := r.observe(ctx, r.exec, run.observedRun)
	if err != nil {
		return err
	}
	if !run.passed || seen.fault != "" {
		failure := checks.Failure{Units: []*checks.Unit{unit}, Dir: r.m.Dir, Tests: run.tests}
		failure.Output = run.output + seen.fault + seen.hint
		if p := r.m.graph[importPath]; p != nil && !run.buildFailed {
			failure.Dir = p.Dir
		}
		sources, err := r.Tree.Facts(ctx, r.m.filesBehind(importPath)...)
		failure.Seen = slices.Concat(seen.seen, sources)
		if run.buildFailed {
			failure = aboutModule(failure)
		}
		r.report.Fail(failure)
		return err
	}
	data := testData{Sources: r.m.tests[importPath].fact.Value, Unvetted: r.vetRuns, Coverage: run.coverage}
	if r.hasFootprint(r.m, importPath) {
		footprint, err := r.m.program.Footprint(ctx, importPath, run.executed)
		if err != nil {
			return err
		}
		data.Footprint = &footprint
	}
	pass := marker.Pass{
		Seen: seen.seen, WholeTreeReason: seen.wholeTreeReason, Seconds: run.seconds, Tests: run.tests, Flaky: run.flaky,
	}
	if pass.Data, err = json.Marshal(data); err != nil {
		return err
	}
	r.report.Pass(unit, pass)
	return nil
}

// A transcript keeps all that a command prints for the log, and its two ends for the report.
type transcript struct {
	file    *os.File
	excerpt plaintext.Excerpt
}

func (r *testRun) newTranscript() (*transcript, error) {
	file, err := os.CreateTemp(r.dir, "output")
	return &transcript{file: file}, err
}

func (t *transcript) Write(data []byte) (int, error) {
	_, _ = t.file.Write(data) // A full disk costs only the log.
	return t.excerpt.Write(data)
}

// close hands the whole of it to the log.
func (t *transcript) close(report checks.Reporter) {
	if _, err := t.file.Seek(0, io.SeekStart); err == nil {
		report.Log(t.file)
	}
	_ = t.file.Close()
	_ = os.Remove(t.file.Name())
}

// unfinished names the tests that were running when their package was stopped.
func unfinished(tests []marker.Test) string {
	var text strings.Builder
	for _, test := range tests {
		if test.Status == marker.TestUnfinished {
			text.WriteString("--- UNFINISHED: " + test.Name + "\n")
		}
	}
	return text.String()
}
