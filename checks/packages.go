package checks

import (
	"context"
	"fmt"

	"github.com/treemark/treemark/marker"
)

// packageUnits is the units of a check that works by package, in every module.
type packageUnits struct {
	module map[*Unit]*goModule
	path   map[*Unit]string
}

// planPackages makes a unit of each package. More returns what else those of a module depend on.
func planPackages(ctx context.Context, s *Source, c Check, more func(*goModule) marker.Manifest) (*Work, *packageUnits, error) {
	tree, err := s.loadGo(ctx)
	if err != nil {
		return nil, nil, err
	}
	work := &Work{Compiles: true}
	_, work.Warnings = s.declaredInputs(c)
	all := &packageUnits{module: map[*Unit]*goModule{}, path: map[*Unit]string{}}
	for _, m := range tree.modules {
		module, err := s.loadModule(ctx, c, tree, m)
		if err != nil {
			return nil, nil, err
		}
		basis, err := s.goBasis(ctx, c, m, more(module)...)
		if err != nil {
			return nil, nil, err
		}
		work.Basis = append(work.Basis, basis...)
		shared := s.part(marker.Part, "", basis)
		for _, path := range module.roots {
			unit := module.unit(path, shared)
			work.Units, all.module[unit], all.path[unit] = append(work.Units, unit), module, path
		}
		for _, dir := range m.Outside {
			work.Warnings = append(work.Warnings, fmt.Sprintf("the module in %q uses %s, outside the repository, so it would not work on a fresh clone elsewhere: "+
				"move that module in, or drop the replace or use line", m.Dir, dir))
		}
	}
	return work, all, nil
}

// byModule calls run for each module with its share of units, in their order.
func (p *packageUnits) byModule(units []*Unit, run func(*goModule, []*Unit) error) error {
	var order []*goModule
	shares := map[*goModule][]*Unit{}
	for _, unit := range units {
		m := p.module[unit]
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

func (p *packageUnits) importPath(unit *Unit) string { return p.path[unit] }
