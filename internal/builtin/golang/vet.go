package golang

import (
	"context"
	"go/version"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/golang/gotest"
	"github.com/treemark/treemark/internal/sys"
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
		if hasFlag(in.Settings.Flags, "vettool") || !knowsVet(m.goVersion) {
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
func knowsVet(goVersion string) bool {
	release, _, _ := strings.Cut(goVersion, " ")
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
	dir, err := sys.TempDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	overlay, err := r.emptyTests(dir, r.importPaths(units), r.check.Flags)
	if err != nil {
		return err
	}
	uncompiled, areIndependent := r.uncompiled(units)
	compileImported := sync.OnceValues(func() (checks.Exit, error) { return r.compile(ctx, r.check, uncompiled) })
	var compiling sync.WaitGroup
	defer compiling.Wait()
	if areIndependent && len(units) <= fewPackages {
		compiling.Go(func() { _, _ = compileImported() })
	}
	return checks.InBatches(units, r.env, r.importPath, func(units []*checks.Unit, paths []string) error {
		exit, err := r.builder.run(ctx, []string{"go", "vet"}, tagFlag(r.check), r.cacheFlags(r.check.Flags), r.check.Flags, overlay, paths)
		if err == nil && exit.Code == 0 {
			exit, err = compileImported()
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
	var imports []string
	for _, unit := range units {
		if p := m.graph[r.importPath(unit)]; p != nil {
			imports = slices.Concat(imports, p.Imports, p.Tests.Imports)
		}
	}
	compiled := map[string]bool{}
	for _, path := range m.graph.Closure(imports...) {
		compiled[path] = true
	}
	importPaths = slices.DeleteFunc(r.importPaths(units), func(path string) bool { return compiled[path] })
	areIndependent = len(importPaths) == len(units)
	return slices.DeleteFunc(importPaths, func(path string) bool { return !m.imported()[path] }), areIndependent
}

// emptyTests returns the flag, if vet needs one, that gives each package without a test file an empty one.
func (b *builder) emptyTests(dir string, importPaths, userFlags []string) ([]string, error) {
	files := map[string]string{}
	for _, importPath := range importPaths {
		if p := b.module.graph[importPath]; p != nil && !p.HasOwnTests && p.Error == "" {
			files[b.exec.Path(path.Join(p.Dir, p.LastStem()+"_test.go"))] = "package " + p.Name + "\n"
		}
	}
	hasOverlay := hasFlag(slices.Concat(b.goFlags, userFlags), "overlay")
	if len(files) == 0 || !vetCacheHidesFindings(b.module.goVersion) || hasOverlay {
		return nil, nil
	}
	flag, err := gotest.Overlay(dir, files)
	return []string{flag}, err
}

// vetCacheHidesFindings is true since Go 1.26, where vet caches its silent pass
// over an imported package under the key of that package's own report. A package
// with a test file is vetted as a variant that nothing imports, so each one
// without gets an empty one.
func vetCacheHidesFindings(goVersion string) bool {
	release, _, _ := strings.Cut(goVersion, " ")
	return !version.IsValid(release) || version.Compare(release, "go1.26") >= 0
}
