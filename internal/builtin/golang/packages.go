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

// A packagePlan says how a check keys its packages.
type packagePlan struct {
	// platforms lists those to plan for beside this machine's.
	platforms []string
	// refs is what else every package depends on, and more what those of one module do.
	refs  []marker.Ref
	more  func(*goModule) marker.Manifest
	focus focus
	// inputs is what one package depends on. It is nil if that is [goModule.compileInputs].
	inputs func(m *goModule, importPath string) marker.Manifest
}

// planPackages makes a unit of each package, named for its directory.
func (s *Suite) planPackages(ctx context.Context, in *checks.Input, how packagePlan) (*checks.Plan, *packageUnits, error) {
	tree, err := s.load(ctx, in.Tree)
	if err != nil {
		return nil, nil, err
	}
	plan := &checks.Plan{}
	all := &packageUnits{module: map[*checks.Unit]*goModule{}, path: map[*checks.Unit]string{}}
	for _, m := range tree.modules {
		for _, platform := range append([]string{""}, how.platforms...) {
			module, err := s.loadModule(ctx, in, tree, m, platform)
			if err != nil {
				return nil, nil, err
			}
			if err := all.addModule(ctx, in, how, module, plan); err != nil {
				return nil, nil, err
			}
		}
		for _, dir := range m.Outside {
			plan.Warnings = append(plan.Warnings, fmt.Sprintf("the module in %q uses %s, outside the repository, "+
				"so it would not work on a fresh clone elsewhere: move that module in, or drop the replace or use line", m.Dir, dir))
		}
	}
	return plan, all, nil
}

func (p *packageUnits) addModule(ctx context.Context, in *checks.Input, how packagePlan, m *goModule, plan *checks.Plan) error {
	shared, err := in.SharedWith(ctx, slices.Concat(toolchain(m.Module), how.refs), how.more(m)...)
	if err != nil {
		return err
	}
	plan.Shared = append(plan.Shared, shared...)
	part := m.tree.Part(marker.Part, "", shared)
	for _, importPath := range m.roots {
		unit := &checks.Unit{Name: m.Dir + "/..."}
		if pkg := m.graph[importPath]; pkg != nil {
			unit.Name = pkg.Dir
		}
		if m.graph != nil && !how.focus.picks(unit.Name, importPath) || m.graph == nil && !how.focus.mayPickIn(m.Dir) {
			continue
		}
		if m.platform != "" {
			unit.Name += " for " + m.platform
		}
		inputs := how.inputs(m, importPath)
		if inputs == nil {
			unit.CostlyInputs = func(ctx context.Context) (marker.Manifest, error) { return m.compileInputs(ctx, importPath) }
		}
		identity := marker.Fact{Kind: marker.Definition, Name: "the import path", Value: importPath + " " + unit.Name}
		unit.Inputs = append(marker.Manifest{part, identity}, inputs...)
		if m.tests[importPath].broken {
			unit.Inputs = append(unit.Inputs, checks.WholeTree(m.tree))
			unit.WholeTreeReason = "go cannot load it"
		}
		plan.Units = append(plan.Units, unit)
		p.module[unit] = m
		p.path[unit] = importPath
	}
	return nil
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

func (p *packageUnits) importPaths(units []*checks.Unit) []string {
	paths := make([]string, len(units))
	for i, unit := range units {
		paths[i] = p.path[unit]
	}
	return paths
}
