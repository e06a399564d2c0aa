package golang

import (
	"context"
	"fmt"
	"slices"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/marker"
)

// packageUnits is the units of a check that works by package, in every module.
type packageUnits struct {
	module map[*checks.Unit]*goModule
	path   map[*checks.Unit]string
}

// planPackages makes a unit of each package. They also depend on refs, and on
// what more returns for their module.
func (s *Suite) planPackages(
	ctx context.Context, in *checks.Input, refs []marker.Ref, more func(*goModule) marker.Manifest,
) (*checks.Plan, *packageUnits, error) {
	tree, err := s.load(ctx, in.Tree)
	if err != nil {
		return nil, nil, err
	}
	plan := &checks.Plan{}
	all := &packageUnits{module: map[*checks.Unit]*goModule{}, path: map[*checks.Unit]string{}}
	for _, m := range tree.modules {
		module, err := s.loadModule(ctx, in, tree, m)
		if err != nil {
			return nil, nil, err
		}
		shared, err := in.SharedWith(ctx, slices.Concat(toolchain(m), refs), more(module)...)
		if err != nil {
			return nil, nil, err
		}
		plan.Shared = append(plan.Shared, shared...)
		part := tree.Part(marker.Part, "", shared)
		for _, path := range module.roots {
			unit := module.unit(path, part)
			plan.Units = append(plan.Units, unit)
			all.module[unit] = module
			all.path[unit] = path
		}
		for _, dir := range m.Outside {
			plan.Warnings = append(plan.Warnings, fmt.Sprintf("the module in %q uses %s, outside the repository, "+
				"so it would not work on a fresh clone elsewhere: move that module in, or drop the replace or use line", m.Dir, dir))
		}
	}
	return plan, all, nil
}

// byModule calls run for each module with its share of units, in their order.
func byModule[M comparable](units []*checks.Unit, moduleOf map[*checks.Unit]M, run func(M, []*checks.Unit) error) error {
	var order []M
	shares := map[M][]*checks.Unit{}
	for _, unit := range units {
		m := moduleOf[unit]
		if shares[m] == nil {
			order = append(order, m)
		}
		shares[m] = append(shares[m], unit)
	}
	for _, m := range order {
		if err := run(m, shares[m]); err != nil {
			return err
		}
	}
	return nil
}

func (p *packageUnits) importPath(unit *checks.Unit) string { return p.path[unit] }
