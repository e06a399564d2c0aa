// Package golangci is the checks that run golangci-lint: on whole packages, at
// the version that the repository pins, and without waiting for the lock that
// another worktree may hold. Each works out a line, and is then a custom check.
package golangci

import (
	"context"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/builtin/command"
	"github.com/treemark/treemark/internal/builtin/golang"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/marker"
)

// The names of the checks.
const (
	Lint   = "golangci-lint"
	Format = "golangci-fmt"
)

// NoLock is the flag with which the linter runs beside another. Each snapshot has a cache of its own.
const NoLock = "--allow-parallel-runners"

// A linter is one of the checks.
type linter struct {
	name     string
	config   *config.Config
	goChecks *golang.Suite
}

// Checks returns the check of the linters, and that of the formatters.
func Checks(cfg *config.Config, goChecks *golang.Suite) []checks.Check {
	return []checks.Check{
		linter{Lint, cfg, goChecks}.check("golangci-lint finds nothing."),
		linter{Format, cfg, goChecks}.check("Go files are as `golangci-lint fmt` would write them."),
	}
}

func (l linter) check(doc string) checks.Check {
	return checks.Check{
		Name: l.name, Doc: doc, Version: "1", Optional: true, Keys: []string{"flags", "version", "dir", "view", "os"},
		Plan: l.plan,
		Fix:  &checks.Fixer{Reads: func(string) bool { return true }, Run: l.fix},
	}
}

func (l linter) plan(ctx context.Context, in *checks.Input) (*checks.Plan, error) {
	custom, err := l.asCustom(ctx, in)
	if err != nil {
		return nil, err
	}
	// The line holds the pin, whose file the check's inputs may leave out.
	line := marker.Fact{Kind: marker.Definition, Name: "the command of " + l.name, Value: marker.Hash(custom.Doc)}
	withLine := *in
	withLine.Shared = append(slices.Clone(in.Shared), line).Sorted()
	return custom.Plan(ctx, &withLine)
}

func (l linter) fix(
	ctx context.Context, in *checks.Input, x checks.Exec, wanted func(string) bool, report checks.Reporter,
) error {
	custom, err := l.asCustom(ctx, in)
	if err != nil {
		return err
	}
	return custom.Fix.Run(ctx, in, x, wanted, report)
}

// asCustom returns the custom check that does the work in one tree.
func (l linter) asCustom(ctx context.Context, in *checks.Input) (checks.Check, error) {
	settings := in.Settings
	pin := Pin{Version: settings.Version}
	if pin.Version == "" {
		var err error
		if pin, err = FindPin(ctx, in.Tree, in.Tree.Listing(), settings.WorkDir()); err != nil {
			return checks.Check{}, err
		}
	}
	flags := shell.JoinWords(settings.Flags)
	if l.name == Format {
		settings.Run = pin.command("fmt --diff " + flags)
		settings.Fix = pin.command("fmt " + flags)
	} else {
		settings.Run = pin.command("run " + NoLock + " " + flags)
		// Version 1 has no fmt. A finding that has no fix must not undo the other fixes.
		settings.Fix = pin.command("fmt"+configFlag(settings.Flags)) + " 2>/dev/null; " +
			pin.command("run "+NoLock+" "+flags+" --fix --issues-exit-code=0")
	}
	cfg := *l.config
	cfg.Checks = map[string]checks.Settings{l.name: settings}
	return command.New(l.name, &cfg, l.goChecks), nil
}

// configFlag returns the one flag of `run` that `fmt` needs too, with a space before it.
func configFlag(flags []string) string {
	options := shell.Syntax{Options: "config|c="}.Parse(flags)
	if file := strings.TrimPrefix(options.Value("config"), "="); file != "" {
		return " " + shell.JoinWords([]string{"--config=" + file})
	}
	return ""
}
