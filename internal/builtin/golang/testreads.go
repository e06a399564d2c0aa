package golang

import (
	"context"
	"encoding/json"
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
		pass := marker.Pass{Seconds: verdict.Seconds}
		refs, hidden := t.seen(b.exec, logs[unit.Name])
		if b.wrapped {
			hidden = "go runs it through another program"
		}
		if hidden != "" && !t.declaredReads[unit] && t.hasTests(unit) {
			refs = append(refs, marker.Ref{Kind: marker.Tree})
			pass.WholeTreeReason = hidden
		}
		var err error
		if pass.Seen, err = t.Tree.Facts(ctx, refs...); err != nil {
			return err
		}
		if !verdict.Passed {
			b.report.Fail(checks.Failure{Units: []*checks.Unit{unit}, Dir: b.module.Dir, Output: verdict.Output, Seen: pass.Seen})
			continue
		}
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
