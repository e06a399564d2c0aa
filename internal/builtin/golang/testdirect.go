package golang

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/golang/gotest"
	"github.com/treemark/treemark/internal/golang/linkonce"
	"github.com/treemark/treemark/marker"
)

// A directRun builds test binaries with the go command, and starts them itself.
type directRun struct {
	*testRun
	flags gotest.Flags
	// running has a goroutine for each package, and free a place for each that may run at once.
	running errgroup.Group
	free    chan struct{}

	mu sync.Mutex
	// doubtful holds the units that are left to plain go test.
	doubtful map[*checks.Unit]bool
	// stoppedOutput is what the packages that were stopped had printed.
	stoppedOutput string
}

// runDirectly returns the units that are in any doubt. That includes those that
// do not build, so that go says what is wrong in its own words.
func (r *testRun) runDirectly(ctx context.Context, units []*checks.Unit) ([]*checks.Unit, error) {
	flags, err := gotest.SortFlags(slices.Concat(r.goFlags, tagFlag(r.Settings), r.Settings.Flags))
	if err != nil {
		return nil, err
	}
	d := &directRun{testRun: r, flags: flags, free: make(chan struct{}, flags.Parallel), doubtful: map[*checks.Unit]bool{}}
	err = d.buildAndStart(ctx, units)
	err = cmp.Or(d.running.Wait(), err)
	if stopped, ok := errors.AsType[*checks.Stopped](err); ok && d.stoppedOutput != "" {
		stopped.Dir = r.m.Dir
		stopped.Output = d.stoppedOutput
	}
	return slices.DeleteFunc(slices.Clone(units), func(unit *checks.Unit) bool { return !d.doubtful[unit] }), err
}

func (d *directRun) doubt(units ...*checks.Unit) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, unit := range units {
		d.doubtful[unit] = true
	}
}

func (d *directRun) buildAndStart(ctx context.Context, units []*checks.Unit) error {
	var loaded, passed, untested, marked, bare []*checks.Unit
	for _, unit := range units {
		importPath := d.importPath(unit)
		if d.m.tests[importPath].broken {
			d.doubt(unit)
			continue
		}
		loaded = append(loaded, unit)
		if !d.m.graph[importPath].HasTests {
			untested = append(untested, unit)
			continue
		}
		if d.report.Unconfirmed(unit) != nil {
			passed = append(passed, unit)
			continue
		}
		layout, err := d.layout(ctx, d.m)
		if err != nil {
			return err
		}
		if way, _ := layout.WayOf(importPath); way == linkonce.Bare {
			bare = append(bare, unit)
		} else {
			marked = append(marked, unit)
		}
	}
	if isClean, err := d.vet(ctx, loaded); err != nil || !isClean {
		d.doubt(loaded...)
		return err
	}
	if err := d.confirm(passed); err != nil {
		return err
	}
	if err := d.startMarked(ctx, marked); err != nil {
		return err
	}
	if err := d.startBare(ctx, bare); err != nil {
		return err
	}
	return d.compileUntested(ctx, untested)
}

// vet does go test's own vetting, unless the vet check does. That also refuses
// a use of what another package's test files export, which a shared binary would allow.
func (d *directRun) vet(ctx context.Context, units []*checks.Unit) (isClean bool, err error) {
	if d.vetRuns || len(units) == 0 {
		return true, nil
	}
	analysers := gotest.VetFlags(d.goroot)
	if analysers == nil {
		return false, nil
	}
	vet := d.vetCommand(slices.Concat(d.flags.Build, d.cacheFlags(nil), analysers))
	exit, err := vet.run(ctx, d.importPaths(units))
	if err == nil && exit.Code == 0 {
		exit, err = vet.runAgain(ctx, d.importPaths(units))
	}
	return err == nil && exit.Code == 0, err
}

// confirm reports the earlier passes of packages that have now been vetted.
func (d *directRun) confirm(units []*checks.Unit) (err error) {
	for _, unit := range units {
		pass := *d.report.Unconfirmed(unit)
		data := dataOf(pass)
		data.Sources = d.m.tests[d.importPath(unit)].fact.Value
		data.Unvetted = false
		if pass.Data, err = json.Marshal(data); err != nil {
			return err
		}
		d.report.Pass(unit, pass)
	}
	return nil
}

// compileUntested does what go test does for a package without tests.
func (d *directRun) compileUntested(ctx context.Context, units []*checks.Unit) error {
	// The vet check compiles those that are imported.
	paths := slices.DeleteFunc(d.importPaths(units), func(path string) bool { return d.vetRuns && d.m.imported()[path] })
	if exit, err := d.compile(ctx, d.Settings, paths); err != nil || exit.Code != 0 {
		d.doubt(units...)
		return err
	}
	for _, unit := range units {
		run := packageRun{attempt: attempt{passed: true}, observedRun: observedRun{unit: unit}}
		if err := d.conclude(ctx, run); err != nil {
			return err
		}
	}
	return nil
}

// link builds test binaries, and returns each one's file by its import path. It returns nil if that fails.
func (d *directRun) link(ctx context.Context, targets []string, recipe linkonce.Recipe) (map[string]string, error) {
	command, err := d.goWith("test", recipe.Files)
	if err != nil {
		return nil, err
	}
	binaries := map[string]string{}
	for len(targets) > 0 {
		// Some tests take this in their own path for a sign that they are tests.
		dir, err := d.newDir("go-build")
		if err != nil {
			return nil, err
		}
		var round []string
		round, targets = withDistinctNames(targets)
		// Go leaves out the debugging information itself, but not under -c.
		flags := []string{"-c", "-vet=off", "-ldflags=-s -w " + recipe.LinkerFlags, "-o", dir + "/"}
		args := slices.Concat(command, flags, recipe.BuildFlags, d.flags.Build, d.cacheFlags(nil), round)
		exit, err := d.exec.Run(ctx, checks.Command{Dir: d.m.Dir, Env: slices.Concat(d.env, d.goEnv), Args: args})
		if err != nil || exit.Code != 0 {
			return nil, err
		}
		for _, target := range round {
			binaries[target] = filepath.Join(dir, gotest.BinaryName(target))
		}
	}
	return binaries, nil
}

// maxBinaries bounds what one command leaves on disk, and the length of its line.
const maxBinaries = 64

// withDistinctNames splits off packages whose binaries can be in one directory.
func withDistinctNames(importPaths []string) (distinct, rest []string) {
	taken := map[string]bool{}
	for _, importPath := range importPaths {
		if name := gotest.BinaryName(importPath); taken[name] || len(distinct) == maxBinaries {
			rest = append(rest, importPath)
		} else {
			taken[name] = true
			distinct = append(distinct, importPath)
		}
	}
	return distinct, rest
}

func (d *directRun) startBare(ctx context.Context, units []*checks.Unit) error {
	if len(units) == 0 {
		return nil
	}
	binaries, err := d.link(ctx, d.importPaths(units), linkonce.Recipe{})
	if binaries == nil {
		d.doubt(units...)
		return err
	}
	d.startInOrder(ctx, units, func(unit *checks.Unit) error {
		run, err := d.runBinary(ctx, unit, binaries[d.importPath(unit)])
		if err != nil {
			return err
		}
		return d.concludeIfSure(ctx, run)
	})
	return nil
}

// concludeIfSure leaves a package to go test if a child outlived it with its output: go has its own rule for that.
func (d *directRun) concludeIfSure(ctx context.Context, run packageRun) error {
	if slices.ContainsFunc(run.exits, func(exit checks.Exit) bool { return exit.OutputHeld }) {
		d.doubt(run.unit)
		return nil
	}
	return d.conclude(ctx, run)
}

// startMarked starts the packages whose functions mark that they ran.
func (d *directRun) startMarked(ctx context.Context, units []*checks.Unit) error {
	if len(units) == 0 {
		return nil
	}
	binaries, err := d.linkMarked(ctx, d.importPaths(units))
	if binaries == nil {
		d.doubt(units...)
		return err
	}
	d.startInOrder(ctx, units, func(unit *checks.Unit) error {
		importPath := d.importPath(unit)
		launch, err := binaries[importPath].Prepare(importPath, gotest.BinaryName(importPath))
		if err != nil {
			return err
		}
		defer launch.Close()
		run, err := d.runBinary(ctx, unit, launch.Program)
		if err != nil {
			return err
		}
		if run.executed = launch.Executed(run.output); run.executed == nil {
			d.doubt(unit)
			return nil
		}
		return d.concludeIfSure(ctx, run)
	})
	return nil
}

// linkMarked returns each package's binary, which most share, or nil if any of that does not work.
func (d *directRun) linkMarked(ctx context.Context, importPaths []string) (map[string]*linkonce.Binary, error) {
	layout, err := d.layout(ctx, d.m)
	if err != nil {
		return nil, err
	}
	dir, err := d.newDir("go-build")
	if err != nil {
		return nil, err
	}
	options := linkonce.Options{Root: d.exec.Path("."), GOROOT: d.goroot, Dir: dir, Race: d.flags.Race}
	options.Added = gotest.AddedPackages(d.goroot, d.probes)
	merged := d.Tree.Table("packages compiled with their tests")
	mergedKey := func(importPath string) string {
		return marker.Hash(options.Root + d.m.build + importPath + d.m.tests[importPath].fact.Value)
	}
	options.WasMerged = func(importPath string) bool {
		_, found := merged.Get(mergedKey(importPath))
		return found
	}
	build, err := layout.NewBuild(importPaths, options)
	if err != nil {
		d.logDoubt(err)
		return nil, nil
	}
	var targets []string
	for _, importPath := range importPaths {
		targets = append(targets, build.TargetOf(importPath))
	}
	files, err := d.link(ctx, slices.Compact(slices.Sorted(slices.Values(targets))), build.Recipe)
	if files == nil {
		return nil, err
	}
	for _, importPath := range build.Merged {
		merged.Set(mergedKey(importPath), "")
	}
	describe := func(program string) (string, error) {
		var printed strings.Builder
		_, err := d.exec.Run(ctx, checks.Command{Dir: d.m.Dir, Env: d.env, Args: []string{program}, Stdout: &printed})
		return printed.String(), err
	}
	binaries := map[string]*linkonce.Binary{}
	for target, file := range files {
		if binaries[target], err = build.Examine(file, describe); err != nil {
			d.logDoubt(err)
			return nil, ctx.Err()
		}
	}
	for _, importPath := range importPaths {
		binaries[importPath] = binaries[build.TargetOf(importPath)]
	}
	return binaries, nil
}

// logDoubt notes why the tests are left to plain go test, which is no error.
func (d *directRun) logDoubt(why error) {
	d.report.Log(strings.NewReader(fmt.Sprintf("by plain go test, since %v\n", why)))
}
