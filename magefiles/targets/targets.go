// Package targets gives a repository Treemark's Mage targets:
//
//	import (
//		//mage:import
//		_ "github.com/treemark/treemark/magefiles/targets"
//	)
//
// Every exported function here is a target, and does what the command of its
// name does. Flags are written -name or -name=value. A Mage file may also call
// one, with nil for each flag that it leaves out, and handle the error.
package targets

import (
	"context"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/cli/action"
	"github.com/treemark/treemark/internal/engine"
)

// Verify runs the static checks.
func Verify(ctx context.Context, staged, force, plan, json *bool, commit, only *string) error {
	return runAction(ctx, tier(checks.Verify, staged, force, plan, json, commit, only).Run)
}

// CI runs every check, tests included.
func CI(ctx context.Context, staged, force, plan, json *bool, commit, only *string) error {
	return runAction(ctx, tier(checks.CI, staged, force, plan, json, commit, only).Run)
}

// Test runs the tests of the packages that are listed with commas between, or of all.
func Test(ctx context.Context, packages, run, flags, junit *string, verbose, failfast, slowest *bool) error {
	test := action.Test{Packages: list(packages), Pattern: value(run), Flags: strings.Fields(value(flags))}
	test.Verbose = value(verbose)
	test.Request.FailFast = value(failfast)
	test.Reports = action.Reports{JUnit: value(junit), Slowest: value(slowest)}
	return runAction(ctx, test.Run)
}

// Log prints the whole output of the last run, or of one check's.
func Log(ctx context.Context, check *string) error {
	return runAction(ctx, action.Log{Checks: list(check)}.Run)
}

// Watch runs every check whenever the working tree has changed.
func Watch(ctx context.Context, only *string) error {
	return runAction(ctx, action.Watch{Only: list(only)}.Run)
}

// Fix applies the formatters and each check's fix.
func Fix(ctx context.Context, undo, staged *bool, only, paths *string) error {
	return runAction(ctx, action.Fix{Undo: value(undo), Staged: value(staged), Only: list(only), Paths: list(paths)}.Run)
}

// Classify says whether the change since the default branch is code or docs.
func Classify(ctx context.Context, base, head *string, explain, json *bool) error {
	classify := action.Classify{Base: value(base), Head: value(head), Explain: value(explain), JSON: value(json)}
	return runAction(ctx, classify.Run)
}

// Status says which tiers the working tree, the index and HEAD have passed.
func Status(ctx context.Context, flaky *bool) error {
	return runAction(ctx, action.Status{Flaky: value(flaky)}.Run)
}

func tier(tier checks.Tier, staged, force, plan, json *bool, commit, only *string) action.Check {
	return action.Check{
		Which:   action.Which{Staged: value(staged), Commit: value(commit)},
		Request: engine.Request{Tier: tier, Force: value(force), Only: list(only)},
		Plan:    value(plan),
		Reports: action.Reports{JSON: value(json)},
	}
}

// value returns what a flag was given, or else the zero value.
func value[T bool | string](flag *T) (given T) {
	if flag != nil {
		given = *flag
	}
	return given
}

func list(flag *string) []string {
	return strings.FieldsFunc(value(flag), func(r rune) bool { return r == ',' })
}
