package golang

import (
	"context"
	"go/version"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/filetree"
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
	var tools []marker.Ref
	for _, flag := range in.Settings.Flags {
		if program, ok := strings.CutPrefix(flag, "-vettool="); ok {
			tools = append(tools, in.Settings.ProgramRefs(program)...)
		}
	}
	plan, packages, err := s.planPackages(ctx, in, tools, func(*goModule) marker.Manifest { return nil })
	if err != nil {
		return nil, err
	}
	plan.Run = func(ctx context.Context, x checks.Exec, units []*checks.Unit, report checks.Reporter) error {
		return byModule(units, packages.module, func(m *goModule, units []*checks.Unit) error {
			return vet(ctx, x, m, in.Settings, packages, units, report)
		})
	}
	return plan, nil
}

func vet(
	ctx context.Context, x checks.Exec, m *goModule, settings checks.Settings,
	packages *packageUnits, units []*checks.Unit, report checks.Reporter,
) error {
	env, goSettings, err := m.buildEnv(ctx, x)
	if err != nil {
		return err
	}
	args := slices.Concat([]string{"go", "vet"}, tagFlag(settings), settings.Flags)
	emptyTests := map[string]string{}
	for _, unit := range units {
		if p := m.graph[packages.importPath(unit)]; p != nil && !p.HasOwnTests && p.Error == "" {
			emptyTests[x.Path(lastTestFile(m.tree.Listing(), p.Dir))] = "package " + p.Name + "\n"
		}
	}
	hasOverlay := hasFlag(append(strings.Fields(goSettings["GOFLAGS"]), args...), "overlay")
	if len(emptyTests) > 0 && vetCacheHidesFindings(goSettings["GOVERSION"]) && !hasOverlay {
		dir, err := sys.TempDir()
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		flag, err := gotest.Overlay(dir, emptyTests)
		if err != nil {
			return err
		}
		args = append(args, flag)
	}
	return checks.InBatches(units, env, packages.importPath, func(units []*checks.Unit, paths []string) error {
		exit, err := x.Run(ctx, checks.Command{Dir: m.Dir, Env: env, Args: slices.Concat(args, paths)})
		if err != nil {
			return err
		}
		if exit.Code == 0 {
			checks.PassAll(report, units...)
			return nil
		}
		report.Fail(checks.Failure{Units: units, Dir: m.Dir, Output: exit.Output})
		return infrastructureError(exit.Output)
	})
}

// vetCacheHidesFindings is true since Go 1.26, where vet caches its silent pass
// over an imported package under the key of that package's own report. A package
// with a test file is vetted as a variant that nothing imports, so each one
// without gets an empty one.
func vetCacheHidesFindings(goVersion string) bool {
	release, _, _ := strings.Cut(goVersion, " ")
	return !version.IsValid(release) || version.Compare(release, "go1.26") >= 0
}

// lastTestFile returns a name for a test file that sorts after every Go file in dir.
// Were it read first, a package named x_test would be taken for the external tests of x.
func lastTestFile(listing *filetree.Listing, dir string) string {
	last := "z"
	for _, entry := range listing.Children(dir) {
		stem, _, _ := strings.Cut(path.Base(entry.Path), ".")
		last = max(last, stem)
	}
	return path.Join(dir, last+"z_treemark_test.go")
}
