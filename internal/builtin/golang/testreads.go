package golang

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/golang/gotest"
	"github.com/treemark/treemark/marker"
)

// addUnobservable adds to each package what no run of it can show: what the user
// declared that it reads, and the C compiler that builds it.
func (t *testPlan) addUnobservable(ctx context.Context, units []*checks.Unit) error {
	declared := map[string]marker.Fact{}
	for dirs, p := range t.Settings.Packages {
		declared[dirs], _ = t.Tree.Matching(append(glob.List{}, p.Inputs...))
	}
	for _, unit := range units {
		for _, dirs := range slices.Sorted(maps.Keys(declared)) {
			if glob.Exactly(strings.Replace(dirs, "...", "**", 1), unit.Name) {
				unit.Inputs = append(unit.Inputs, declared[dirs])
				t.declaredReads[unit] = true
			}
		}
		if t.nodeOf(unit).cgo {
			compilers, err := t.Tree.Facts(ctx, marker.Ref{Kind: marker.Tool, Name: "cc"})
			if err != nil {
				return err
			}
			unit.Inputs = append(unit.Inputs, compilers...)
		}
	}
	return nil
}

func (t *testPlan) nodeOf(unit *checks.Unit) *goNode { return t.module[unit].tests[t.importPath(unit)] }

// hasTests errs toward yes: a package without tests is only compiled.
func (t *testPlan) hasTests(unit *checks.Unit) bool {
	p := t.module[unit].graph[t.importPath(unit)]
	return p == nil || p.HasTests
}

// An observedRun is all that is known of what one package's tests used.
type observedRun struct {
	unit *checks.Unit
	// reads is the log of the observer inside the binary, or nil.
	reads *gotest.Reads
	// exits has each run of the binary that Treemark started itself, with
	// [checks.Command.Watch]. It is empty if the go command started it.
	exits []checks.Exit
	// wrapped means that go started a program of the user's, whose reads are not seen.
	wrapped bool
	failed  bool
}

// An observation is what a run's verdict depends on beyond its unit's inputs.
type observation struct {
	seen            marker.Manifest
	wholeTreeReason string
	// fault, if set, fails the package although its tests passed.
	fault string
	// hint, if set, is added to the output of a failure.
	hint string
}

func (t *testPlan) observe(ctx context.Context, x checks.Exec, run observedRun) (observation, error) {
	if !t.hasTests(run.unit) {
		return observation{}, nil
	}
	scope := checks.Scope{Failed: run.failed, Declared: t.declaredReads[run.unit]}
	// What the user declared need not name the sources that the tests build or parse.
	scope.Assumed = []marker.Ref{checks.FilesRef(glob.List{"**/*.go", "**/go.mod", "**/go.sum", "**/go.work"})}
	used := t.usageOf(run)
	if err := t.addUnseenUses(ctx, x, run.unit, &used); err != nil {
		return observation{}, err
	}
	d, err := x.Dependence(ctx, used, scope)
	return observation{seen: d.Seen, wholeTreeReason: d.WholeTreeReason, fault: d.Fault, hint: d.Hint}, err
}

// usageOf joins what the tracer saw of each run with what the observer inside the binary logged.
func (t *testPlan) usageOf(run observedRun) checks.Usage {
	var used checks.Usage
	if run.reads != nil {
		used = run.reads.Usage
		used.Paths = maps.Clone(used.Paths)
		used.Programs = t.onPath(used.Programs)
	}
	used.Traced = len(run.exits) > 0
	for _, exit := range run.exits {
		if exit.Used.Traced {
			used.Merge(exit.Used)
		} else {
			used.Traced = false
		}
	}
	node := t.nodeOf(run.unit)
	if !used.Traced {
		used.Hidden = cmp.Or(used.Hidden, hiddenFromObserver(run, node))
	}
	// Only the observer sees variables, and only those that this process reads through Go.
	used.AllVariables = used.AllVariables || used.Subprocess || run.reads == nil || node.cgo
	return used
}

// hiddenFromObserver says why the observer alone does not see all that a run used, or returns "".
func hiddenFromObserver(run observedRun, node *goNode) string {
	switch {
	case run.wrapped:
		return "go runs it through another program"
	case run.reads == nil:
		return "its reads could not be observed"
	case run.reads.Subprocess:
		return "it starts a subprocess"
	}
	return node.unobservable
}

// onPath returns the names of those programs that were looked for in a directory of the
// check's PATH. The others lie where the test put them, and have facts by their paths.
func (t *testPlan) onPath(programs []string) (names []string) {
	dirs := filepath.SplitList(t.Tree.Getenv("PATH"))
	for i, dir := range dirs {
		dirs[i] = filepath.Clean(dir)
	}
	for _, program := range programs {
		if slices.Contains(dirs, filepath.Dir(program)) {
			names = append(names, filepath.Base(program))
		}
	}
	return names
}
