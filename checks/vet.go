package checks

import (
	"context"
	"go/version"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/gotest"
	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

func planVet(ctx context.Context, s *Source, c Check) (*Work, error) {
	work, packages, err := planPackages(ctx, s, c, func(*goModule) (tools marker.Manifest) {
		for _, flag := range c.Flags {
			if program, ok := strings.CutPrefix(flag, "-vettool="); ok {
				tools = append(tools, s.programFact(c, program))
			}
		}
		return tools
	})
	if err != nil {
		return nil, err
	}
	work.Run = func(ctx context.Context, r *Runner, units []*Unit) error {
		return packages.byModule(units, func(m *goModule, units []*Unit) error { return r.vet(ctx, m, packages, units) })
	}
	return work, nil
}

func (r *Runner) vet(ctx context.Context, m *goModule, packages *packageUnits, units []*Unit) error {
	env, settings, err := m.buildEnv(ctx, r)
	if err != nil {
		return err
	}
	args := slices.Concat([]string{"go", "vet"}, tagFlag(r.Check), r.Check.Flags)

	// Since Go 1.26, vet caches its silent pass over an imported package under
	// the same key as that package's own report, which hides findings. A
	// package with a test file is vetted as a variant that nothing imports, so
	// each one without gets an empty one.
	emptyTests := map[string]string{}
	for _, unit := range units {
		if p := m.graph[packages.importPath(unit)]; p != nil && !p.HasOwnTests && p.Error == "" {
			emptyTests[r.path(path.Join(p.Dir, "treemark_empty_test.go"))] = "package " + p.Name + "\n"
		}
	}
	release, _, _ := strings.Cut(settings["GOVERSION"], " ")
	isOlder := version.IsValid(release) && version.Compare(release, "go1.26") < 0
	if len(emptyTests) > 0 && !isOlder && !hasFlag(append(strings.Fields(settings["GOFLAGS"]), args...), "overlay") {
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

	return inBatches(units, env, packages.importPath, func(units []*Unit, paths []string) error {
		output, code, err := r.exec(ctx, command{dir: m.Dir, env: env, args: slices.Concat(args, paths)})
		if err != nil {
			return err
		}
		if code == 0 {
			r.pass(units...)
			return nil
		}
		r.fail(Failure{Units: units, Dir: m.Dir, Output: output})
		return goTrouble(output)
	})
}
