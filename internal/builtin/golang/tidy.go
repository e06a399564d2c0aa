package golang

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/classify"
	"github.com/treemark/treemark/internal/golang/gosrc"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/shell"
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
		if m.Placeholder != "" {
			plan.Warnings = append(plan.Warnings, fmt.Sprintf("tidy leaves out the module in %q, which finds %s only "+
				"through go.work: to have it checked, add a replace line to its go.mod", m.Dir, m.Placeholder))
			continue
		}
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
	run := func(more ...string) (checks.Exit, error) {
		args := slices.Concat([]string{"go", "mod", "tidy"}, flags, more)
		return x.Run(ctx, checks.Command{Dir: m.Dir, Env: moduleEnv(x, m), Args: args})
	}
	exit, err := run()
	// Tidy knows nothing of go.work, so it looks on the network for a module that is only there.
	if err == nil && exit.Code != 0 && missesOnly(siblingsOf(x, m), exit.Output) {
		exit, err = run("-e")
	}
	if err != nil {
		return err
	}
	if exit.Code == 0 {
		checks.PassAll(report, unit)
		return nil
	}
	failure := checks.Failure{Units: []*checks.Unit{unit}, Dir: m.Dir, Output: exit.Output}
	if err := tidyError(exit.Output); err != nil {
		return err
	}
	report.Fail(aboutModule(failure))
	return nil
}

// tidyError is [InfrastructureError] for the output of `go mod tidy`.
func tidyError(output string) error {
	switch {
	case strings.Contains(output, tidyDiff):
		return nil
	case strings.Contains(output, "usage: go mod tidy") && strings.Contains(output, "not defined: -diff"):
		return errors.New("this Go is too old for tidy, which needs 1.23: install a newer one, or pass --skip tidy")
	}
	return InfrastructureError(output)
}

// tidyDiff is in each difference that `go mod tidy -diff` prints.
const tidyDiff = "+++ tidy/"

// aboutModule gives a remedy to go's complaints about a module as a whole, and
// names the module, which go does not. The failure's Dir is the module's.
func aboutModule(failure checks.Failure) checks.Failure {
	has := func(text string) bool { return strings.Contains(failure.Output, text) }
	switch {
	case has(tidyDiff), has("updates to go.mod needed"), has("missing go.sum entry"):
		failure.Remedy = checks.FixCommand
	case has("listed in go.work"):
		failure.Output += "To leave this module unchecked, list the others under modules in treemark.toml.\n"
		failure.Remedy = "go work use " + shell.Quote(failure.Dir)
	case !strings.HasPrefix(failure.Output, "go: "):
		return failure
	}
	if failure.Dir != "." {
		failure.Output = "In the module " + plaintext.QuoteIfUnsafe(failure.Dir) + ":\n" + failure.Output
	}
	return failure
}

// siblingsOf returns the paths of the modules that a module gets from its workspace.
func siblingsOf(x checks.Exec, m *gosrc.Module) (paths []string) {
	if m.Work == "" {
		return nil
	}
	for _, dir := range slices.Concat(m.Reach[1:], m.Outside) {
		if !filepath.IsAbs(dir) {
			dir = x.Path(dir)
		}
		text, _ := os.ReadFile(filepath.Join(dir, "go.mod")) // Without it there is no such module.
		paths = append(paths, modfile.ModulePath(text))
	}
	return paths
}

// missesOnly reports whether all the packages that tidy could not find are in these modules.
func missesOnly(modules []string, output string) bool {
	missed := false
	for line := range strings.Lines(output) {
		// Each chain of imports is indented, and ends in "PACKAGE: CAUSE".
		pkg, _, isCause := strings.Cut(line, ": ")
		if !isCause || !strings.HasPrefix(pkg, "\t") || module.CheckPath(pkg[1:]) != nil {
			continue
		}
		isWithin := func(sibling string) bool { return strings.HasPrefix(pkg+"/", "\t"+sibling+"/") }
		// One that go.mod requires is not looked for, and -e would drop that line.
		wasSought := strings.Contains(output, "finding module for package "+pkg[1:]+"\n")
		if !wasSought || !slices.ContainsFunc(modules, isWithin) {
			return false
		}
		missed = true
	}
	return missed && !strings.Contains(output, tidyDiff)
}

func (s *Suite) fixTidy(
	ctx context.Context, in *checks.Input, x checks.Exec, _ func(string) bool, report checks.Reporter,
) error {
	tree, err := s.load(ctx, in.Tree)
	if err != nil {
		return err
	}
	for _, m := range tree.modules {
		if m.Placeholder != "" {
			continue
		}
		if err := tidy(ctx, x, m, &checks.Unit{Name: m.Dir}, report); err != nil {
			return err
		}
	}
	return nil
}
