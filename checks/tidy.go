package checks

import (
	"context"
	"strings"

	"github.com/treemark/treemark/internal/gopkg"
)

func planTidy(ctx context.Context, s *Source, c Check) (*Work, error) {
	tree, err := s.loadGo(ctx)
	if err != nil {
		return nil, err
	}
	work := &Work{}
	moduleOf := map[*Unit]*gopkg.Module{}
	for _, m := range tree.modules {
		basis, err := s.goBasis(ctx, c, m, tree.shapes[m])
		if err != nil {
			return nil, err
		}
		unit := &Unit{Name: m.Dir, Inputs: basis}
		work.Units, moduleOf[unit] = append(work.Units, unit), m
	}
	work.Run = func(ctx context.Context, r *Runner, units []*Unit) error {
		for _, unit := range units {
			if err := r.tidy(ctx, moduleOf[unit], unit, "-diff"); err != nil {
				return err
			}
		}
		return nil
	}
	return work, nil
}

func (r *Runner) tidy(ctx context.Context, m *gopkg.Module, unit *Unit, flags ...string) error {
	output, code, err := r.exec(ctx, command{dir: m.Dir, env: r.moduleEnv(m), args: append([]string{"go", "mod", "tidy"}, flags...)})
	if err != nil {
		return err
	}
	if code == 0 {
		r.pass(unit)
		return nil
	}
	failure := Failure{Units: []*Unit{unit}, Dir: m.Dir, Output: output}
	if strings.Contains(output, "+++ tidy/") {
		failure.Remedy = inModule(m.Dir, "mod tidy")
	} else if err := goTrouble(output); err != nil {
		return err
	}
	r.fail(failure)
	return nil
}

func fixTidy(ctx context.Context, r *Runner, _ func(string) bool) error {
	tree, err := r.Source.loadGo(ctx)
	if err != nil {
		return err
	}
	for _, m := range tree.modules {
		if err := r.tidy(ctx, m, &Unit{Name: m.Dir}); err != nil {
			return err
		}
	}
	return nil
}
