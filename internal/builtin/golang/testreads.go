package golang

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/golang/gotest"
	"github.com/treemark/treemark/marker"
)

// addUnobservable adds to each package what the user declared that it reads, or the
// whole tree if it is known beforehand that its reads cannot be seen.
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
		node := t.module[unit].tests[t.importPath(unit)]
		if node.unobservable != "" && !t.declaredReads[unit] && t.hasTests(unit) {
			unit.Inputs = append(unit.Inputs, checks.WholeTree(t.Tree))
			unit.WholeTreeReason = node.unobservable
		}
		if node.cgo {
			compilers, err := t.Tree.Facts(ctx, marker.Ref{Kind: marker.Tool, Name: "cc"})
			if err != nil {
				return err
			}
			unit.Inputs = append(unit.Inputs, compilers...)
		}
	}
	return nil
}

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

func (t *testPlan) observe(ctx context.Context, x checks.Exec, run observedRun) (o observation, err error) {
	refs, hidden := t.seen(x, run.reads)
	if run.wrapped {
		hidden = "go runs it through another program"
	}
	if hidden != "" && !t.declaredReads[run.unit] && t.hasTests(run.unit) {
		refs = append(refs, marker.Ref{Kind: marker.Tree})
		o.wholeTreeReason = hidden
	}
	o.seen, err = t.Tree.Facts(ctx, refs...)
	return o, err
}

// seen names the facts in a log, and says why they are not all.
func (t *testPlan) seen(x checks.Exec, reads *gotest.Reads) (refs []marker.Ref, hidden string) {
	if reads == nil {
		return nil, "its reads could not be observed"
	}
	for _, path := range reads.Opened {
		if strings.HasPrefix(path, ".git/") {
			hidden = "it reads the git directory"
		} else {
			refs = append(refs, marker.Ref{Kind: marker.File, Name: path})
		}
	}
	for _, path := range reads.Statted {
		refs = append(refs, marker.Ref{Kind: marker.Stat, Name: path})
	}
	if slices.ContainsFunc(refs, func(ref marker.Ref) bool { return t.foundBesideTree(x, ref) }) {
		hidden = "it reads a file that the tree does not have under that name"
	}
	for _, program := range reads.Sought {
		refs = append(refs, t.toolRefs(program)...)
	}
	for _, program := range reads.Started {
		hidden = "it starts a subprocess"
		if _, err := t.Tree.LookPath(filepath.Base(program)); err == nil {
			refs = append(refs, t.toolRefs(program)...)
		}
	}
	return append(refs, t.Settings.VariableRefs(reads.Variables)...), hidden
}

// foundBesideTree reports whether a path that counts as absent is on disk all
// the same. A check may have left it, or the file system may ignore case.
func (t *testPlan) foundBesideTree(x checks.Exec, ref marker.Ref) bool {
	entry, opaque := t.Tree.Listing().Nearest(ref.Name)
	if opaque || entry.Path == ref.Name || strings.HasPrefix(ref.Name+"/", ".git/") || t.Tree.Carried(ref.Name) != nil {
		return false
	}
	info, err := os.Lstat(x.Path(ref.Name))
	return err == nil && (!info.IsDir() || ref.Kind == marker.File)
}

// toolRefs leaves out a program in a temporary directory, which the test made
// itself, under a name that may never come again.
func (t *testPlan) toolRefs(program string) []marker.Ref {
	onPath := slices.Contains(filepath.SplitList(t.Tree.Getenv("PATH")), filepath.Dir(program))
	if _, err := os.Stat(filepath.Dir(program)); !filepath.IsAbs(program) || err != nil && !onPath {
		return nil
	}
	return t.Settings.ProgramRefs(filepath.Base(program))
}
