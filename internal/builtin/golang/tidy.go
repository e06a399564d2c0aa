package golang

import (
	"context"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/classify"
	"github.com/treemark/treemark/internal/golang/gosrc"
)

// Tidy returns the tidy check.
func (s *Suite) Tidy() checks.Check {
	return s.check(checks.Check{
		Name: "tidy", Doc: "go.mod and go.sum are as `go mod tidy` would write them.",
		Tier: checks.CI, Unit: "module", ReadOnly: true,
		Plan: s.planTidy,
		Fix: &checks.Fixer{
			// Ignored, generated code may be all that imports a module.
			Reads: func(path string) bool { return strings.HasSuffix(path, ".go") || classify.IsModuleFile(path) },
			Run:   s.fixTidy,
		},
	})
}

func (s *Suite) planTidy(ctx context.Context, in *checks.Input) (*checks.Plan, error) {
	tree, err := s.load(ctx, in.Tree)
	if err != nil {
		return nil, err
	}
	plan := &checks.Plan{}
	moduleOf := map[*checks.Unit]*gosrc.Module{}
	for _, m := range tree.modules {
		inputs, err := in.SharedWith(ctx, toolchain(m), tree.importDigests[m])
		if err != nil {
			return nil, err
		}
		unit := &checks.Unit{Name: m.Dir, Inputs: inputs}
		plan.Units = append(plan.Units, unit)
		moduleOf[unit] = m
	}
	plan.Run = func(ctx context.Context, x checks.Exec, units []*checks.Unit, report checks.Reporter) error {
		for _, unit := range units {
			if err := tidy(ctx, x, moduleOf[unit], unit, report, "-diff"); err != nil {
				return err
			}
		}
		return nil
	}
	return plan, nil
}

func tidy(
	ctx context.Context, x checks.Exec, m *gosrc.Module, unit *checks.Unit, report checks.Reporter, flags ...string,
) error {
	args := append([]string{"go", "mod", "tidy"}, flags...)
	exit, err := x.Run(ctx, checks.Command{Dir: m.Dir, Env: moduleEnv(x, m), Args: args})
	if err != nil {
		return err
	}
	if exit.Code == 0 {
		checks.PassAll(report, unit)
		return nil
	}
	failure := checks.Failure{Units: []*checks.Unit{unit}, Dir: m.Dir, Output: exit.Output}
	if strings.Contains(exit.Output, "+++ tidy/") {
		failure.Remedy = inModule(m.Dir, "mod tidy")
	} else if err := infrastructureError(exit.Output); err != nil {
		return err
	}
	report.Fail(failure)
	return nil
}

func (s *Suite) fixTidy(
	ctx context.Context, in *checks.Input, x checks.Exec, _ func(string) bool, report checks.Reporter,
) error {
	tree, err := s.load(ctx, in.Tree)
	if err != nil {
		return err
	}
	for _, m := range tree.modules {
		if err := tidy(ctx, x, m, &checks.Unit{Name: m.Dir}, report); err != nil {
			return err
		}
	}
	return nil
}
