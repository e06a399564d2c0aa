package checks

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/glob"
	"github.com/treemark/treemark/internal/gotest"
	"github.com/treemark/treemark/marker"
)

// wholeTreeNote says why a package depends on the whole tree.
func wholeTreeNote(why string) string { return "depends on the whole tree, since " + why }

// addUnseen adds to each package what the user declared that it reads, or the
// whole tree if it is known beforehand that its reads cannot be seen.
func (t *testPlan) addUnseen(ctx context.Context, s *Source, c Check, units []*Unit) error {
	declared := map[string]marker.Fact{}
	for dirs, p := range c.Packages {
		declared[dirs], _ = s.matching(".", append(glob.List{}, p.Inputs...))
	}
	for _, unit := range units {
		for _, dirs := range slices.Sorted(maps.Keys(declared)) {
			if pattern := strings.Replace(dirs, "...", "**", 1); glob.Exactly(pattern, unit.Name) {
				unit.Inputs, t.narrowed[unit] = append(unit.Inputs, declared[dirs]), true
			}
		}
		node := t.module[unit].tests[t.importPath(unit)]
		if node.unseen != "" && !t.narrowed[unit] && t.hasTests(unit) {
			unit.Inputs, unit.Note = append(unit.Inputs, s.wholeTree()), wholeTreeNote(node.unseen)
		}
		if node.cgo {
			compilers, err := s.lookUp(ctx, marker.Manifest{{Kind: marker.Tool, Name: "cc"}})
			if err != nil {
				return err
			}
			unit.Inputs = append(unit.Inputs, compilers...)
		}
	}
	return nil
}

// hasTests errs toward yes: a package without tests is only compiled.
func (t *testPlan) hasTests(unit *Unit) bool {
	p := t.module[unit].graph[t.importPath(unit)]
	return p == nil || p.HasTests
}

// addSettings leaves out a narrowed package, whose subprocesses may use its sources.
func (t *testPlan) addSettings(units []*Unit) {
	for _, unit := range units {
		if unit.Note == "" && !t.narrowed[unit] {
			setting := slices.Clone(unit.Inputs)
			setting[slices.Index(setting, t.module[unit].tests[t.importPath(unit)].fact)] = marker.Fact{Kind: marker.Definition, Name: unit.Name}
			unit.Setting = setting.Key()
		}
	}
}

// record gives each package that passed its pass, with what it was seen to read.
func (t *testPlan) record(ctx context.Context, r *Runner, b testBatch, verdicts map[*Unit]gotest.Verdict) error {
	logs := b.observer.Reads()
	profile, _ := os.ReadFile(b.profile)
	profiles := splitProfile(string(profile))
	for _, unit := range b.units {
		verdict, ran := verdicts[unit]
		if !ran {
			continue
		}
		reads := logs[unit.Name]
		pass := marker.Pass{Coverage: profiles[t.importPath(unit)], Seconds: verdict.Seconds}
		if len(b.units) == 1 {
			pass.Coverage = string(profile)
		}
		facts, unseen := r.seen(reads)
		if b.wrapped {
			unseen = "go runs it through another program"
		}
		if unseen != "" && !t.narrowed[unit] && t.hasTests(unit) {
			facts, pass.Note = append(facts, r.Source.wholeTree()), wholeTreeNote(unseen)
		}
		var err error
		if pass.Seen, err = r.Source.lookUp(context.WithoutCancel(ctx), facts); err != nil {
			return err
		}
		if reads != nil {
			pass.Binary = reads.Binary
		}
		if reads != nil && reads.Excused {
			i := slices.IndexFunc(unit.Earlier, func(earlier marker.Pass) bool { return earlier.Binary == reads.Binary })
			if i < 0 {
				return fmt.Errorf("the tests of %s were skipped without a pass to stand on: run again with --force", unit.Name)
			}
			pass, r.Excused = unit.Earlier[i], append(r.Excused, unit)
		}
		if r.Read = append(r.Read, pass.Seen...); verdict.Passed {
			r.Passes[unit] = pass
		}
	}
	return nil
}

// seen turns a log into facts without values, and says why they are not all.
func (r *Runner) seen(reads *gotest.Reads) (facts marker.Manifest, unseen string) {
	if reads == nil {
		return nil, "its reads could not be observed"
	}
	for _, path := range reads.Opened {
		if strings.HasPrefix(path, ".git/") {
			unseen = "it reads the git directory"
		} else {
			facts = append(facts, marker.Fact{Kind: marker.File, Name: path})
		}
	}
	for _, path := range reads.Statted {
		facts = append(facts, marker.Fact{Kind: marker.Stat, Name: path})
	}
	if slices.ContainsFunc(facts, r.foundBesideTree) {
		unseen = "it reads a file that the tree does not have under that name"
	}
	for _, program := range reads.Sought {
		facts = append(facts, r.toolFact(program))
	}
	for _, program := range reads.Started {
		unseen = "it starts a subprocess"
		if _, err := r.Source.Host.LookPath(filepath.Base(program)); err == nil {
			facts = append(facts, r.toolFact(program))
		}
	}
	return append(facts, variables(r.Check, reads.Variables)...), unseen
}

// foundBesideTree reports whether a path that counts as absent is on disk all
// the same. A check may have left it, or the file system may ignore case.
func (r *Runner) foundBesideTree(fact marker.Fact) bool {
	s := r.Source
	if s.pathFact(marker.Stat, fact.Name).Value != Absent || strings.HasPrefix(fact.Name+"/", ".git/") || glob.List(s.Config.Carry).Match(fact.Name) {
		return false
	}
	info, err := os.Lstat(r.path(fact.Name))
	return err == nil && (!info.IsDir() || fact.Kind == marker.File)
}

// toolFact leaves out a program in a temporary directory, which the test made
// itself, under a name that may never come again.
func (r *Runner) toolFact(program string) marker.Fact {
	onPath := slices.Contains(filepath.SplitList(r.Source.Host.Getenv("PATH")), filepath.Dir(program))
	if _, err := os.Stat(filepath.Dir(program)); !filepath.IsAbs(program) || err != nil && !onPath {
		return marker.Fact{}
	}
	return r.Source.programFact(r.Check, filepath.Base(program))
}
