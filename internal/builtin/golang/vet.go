package golang

import (
	"context"
	"go/version"
	"slices"
	"strings"
	"sync"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/marker"
)

// Vet returns the vet check.
func (s *Suite) Vet() checks.Check {
	return s.check(checks.Check{
		Name: "vet", Doc: "Packages and their tests compile, and `go vet` finds nothing.",
		Unit: "package", Keys: []string{"flags", "tags", "platforms"}, ReadOnly: true, Compiles: true,
		Plan: s.planVet,
	})
}

func (s *Suite) planVet(ctx context.Context, in *checks.Input) (*checks.Plan, error) {
	how := packagePlan{platforms: in.Settings.Platforms, more: func(*goModule) marker.Manifest { return nil }}
	for _, flag := range in.Settings.Flags {
		if program, ok := strings.CutPrefix(flag, "-vettool="); ok {
			how.refs = append(how.refs, in.Settings.ProgramRefs(program)...)
		}
	}
	how.inputs = func(m *goModule, importPath string) marker.Manifest {
		if hasFlag(in.Settings.Flags, "vettool") || !knowsVet(m.release) {
			return m.wholeInputs(importPath)
		}
		return nil
	}
	plan, packages, err := s.planPackages(ctx, in, how)
	if err != nil {
		return nil, err
	}
	plan.Run = func(ctx context.Context, x checks.Exec, units []*checks.Unit, report checks.Reporter) error {
		return byModule(units, packages.module, func(m *goModule, units []*checks.Unit) error {
			b, err := m.builder(ctx, x)
			if err != nil {
				return err
			}
			return (&vetRun{builder: b, packageUnits: packages, check: in.Settings, report: report}).run(ctx, units)
		})
	}
	return plan, nil
}

// knowsVet reports whether it is known what this toolchain's analysers learn from other packages.
func knowsVet(release string) bool {
	return version.IsValid(release) && version.Compare(release, "go1.28") < 0
}

// A vetRun vets some packages of one module.
type vetRun struct {
	*builder
	*packageUnits
	check  checks.Settings
	report checks.Reporter
}

// fewPackages is how many packages may be compiled beside vet. For more, the
// build cache may be cold, and both commands would compile the same imports.
const fewPackages = 8

func (r *vetRun) run(ctx context.Context, units []*checks.Unit) error {
	vet := r.vetCommand(slices.Concat(tagFlag(r.check), r.cacheFlags(r.check.Flags), r.check.Flags))
	uncompiled, areIndependent := r.uncompiled(units)
	finish := sync.OnceValues(func() (checks.Exit, error) {
		if exit, err := r.compile(ctx, r.check, uncompiled); err != nil || exit.Code != 0 {
			return exit, err
		}
		return vet.runAgain(ctx, r.importPaths(units))
	})
	var finishing sync.WaitGroup
	defer finishing.Wait()
	if areIndependent && len(units) <= fewPackages {
		finishing.Go(func() { _, _ = finish() })
	}
	return checks.InBatches(units, r.env, r.importPath, func(units []*checks.Unit, paths []string) error {
		exit, err := vet.run(ctx, paths)
		if err == nil && exit.Code == 0 {
			exit, err = finish()
		}
		if err != nil {
			return err
		}
		if exit.Code == 0 {
			checks.PassAll(r.report, units...)
			return nil
		}
		if platform := r.builder.module.platform; platform != "" {
			exit.Output = "for " + platform + ":\n" + exit.Output
		}
		r.report.Fail(aboutModule(checks.Failure{Units: units, Dir: r.builder.module.Dir, Output: exit.Output}))
		return InfrastructureError(exit.Output)
	})
}

// uncompiled lists the packages that `go vet ./...` would compile for their
// importers, and that vetting only these units would not. If the units are not independent,
// one imports another, and compiling beside vet would compile all between them twice.
func (r *vetRun) uncompiled(units []*checks.Unit) (importPaths []string, areIndependent bool) {
	m := r.builder.module
	var imports, externalImports []string
	for _, unit := range units {
		p := m.graph[r.importPath(unit)]
		if p == nil {
			continue
		}
		imports = append(imports, p.Imports...)
		imports = append(imports, p.Tests.Imports...)
		if !p.HasOwnTests { // Otherwise they import it with its test files.
			externalImports = append(externalImports, p.ExternalTests.Imports...)
		}
	}
	importPaths = without(r.importPaths(units), m.graph.Closure(imports...))
	areIndependent = len(importPaths) == len(units)
	importPaths = without(importPaths, m.graph.Closure(externalImports...))
	return slices.DeleteFunc(importPaths, func(path string) bool { return !m.imported()[path] }), areIndependent
}

func without(paths, unwanted []string) []string {
	slices.Sort(unwanted)
	return slices.DeleteFunc(paths, func(path string) bool {
		_, found := slices.BinarySearch(unwanted, path)
		return found
	})
}
