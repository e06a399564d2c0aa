// Package builtin lists the checks that Treemark implements. Each is a client
// of package checks, in a package of its own below this one.
package builtin

import (
	"slices"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/builtin/command"
	"github.com/treemark/treemark/internal/builtin/golang"
	"github.com/treemark/treemark/internal/builtin/golangci"
	"github.com/treemark/treemark/internal/builtin/hygiene"
	"github.com/treemark/treemark/internal/builtin/links"
	"github.com/treemark/treemark/internal/builtin/rules"
	"github.com/treemark/treemark/internal/config"
)

// All returns the built-in checks, in the order that they are reported. It is a [config.Catalogue].
func All(cfg *config.Config) []checks.Check { return all(cfg, golang.New(cfg)) }

func all(cfg *config.Config, goChecks *golang.Suite) []checks.Check {
	return slices.Concat(
		[]checks.Check{goChecks.Fmt(), goChecks.Vet(), links.New(), rules.New(cfg)},
		hygiene.Checks(cfg),
		golangci.Checks(cfg, goChecks),
		[]checks.Check{goChecks.Tidy(), goChecks.Test()},
	)
}

// Enabled returns the checks that a configuration turns on, its custom ones
// included. They share what they learn of a tree, so call it anew for each run.
func Enabled(cfg *config.Config) []checks.Check {
	goChecks := golang.New(cfg)
	builtIns := all(cfg, goChecks)
	var enabled []checks.Check
	for _, name := range cfg.CheckNames() {
		if cfg.Checks[name].Run != "" {
			enabled = append(enabled, command.New(name, cfg, goChecks))
			continue
		}
		i := slices.IndexFunc(builtIns, func(check checks.Check) bool { return check.Name == name })
		enabled = append(enabled, builtIns[i])
	}
	return enabled
}

// Has reports whether Treemark implements a check of this name.
func Has(name string) bool {
	return slices.ContainsFunc(All(&config.Config{}), func(check checks.Check) bool { return check.Name == name })
}
