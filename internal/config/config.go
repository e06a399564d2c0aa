// Package config reads and validates treemark.toml.
package config

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/treemark/treemark/classify"
	"github.com/treemark/treemark/internal/glob"
)

// FileName is the configuration's name, at the root of the tree.
const FileName = "treemark.toml"

// Config is a valid treemark.toml with its defaults filled in.
type Config struct {
	Modules []string         `toml:"modules"` // nil means every module in the tree
	Carry   []string         `toml:"carry"`
	Classes classify.Rules   `toml:"classes"`
	Checks  map[string]Check `toml:"checks"` // holds the built-in checks too
	Hooks   Hooks            `toml:"hooks"`
	GitHub  GitHub           `toml:"github"`
	Conventions
	Agents

	source string
}

// Hooks is the [hooks] table.
type Hooks struct {
	PrePush string `toml:"pre_push"`
}

// What pre-push does about a missing marker.
const (
	PrePushRun     = "run"
	PrePushRequire = "require"
)

// A Tier is a set of checks. CI includes Verify.
type Tier string

// The tiers.
const (
	Verify Tier = "verify"
	CI     Tier = "ci"
)

// Includes reports whether running t runs the checks of other.
func (t Tier) Includes(other Tier) bool { return t == CI || other == Verify }

// A Check is one [checks.NAME] table.
type Check struct {
	Enabled *bool             `toml:"enabled"`
	Tier    Tier              `toml:"tier"`
	When    []string          `toml:"when"`
	Needs   []string          `toml:"needs"`
	Inputs  glob.List         `toml:"inputs"`
	Env     []string          `toml:"env"`
	SetEnv  map[string]string `toml:"set_env"`
	Tools   []string          `toml:"tools"`
	Outputs glob.List         `toml:"outputs"`
	Timeout string            `toml:"timeout"`
	Cache   *bool             `toml:"cache"`

	Run   string    `toml:"run"`
	Fix   string    `toml:"fix"`
	Dir   string    `toml:"dir"`
	Files glob.List `toml:"files"`

	Flags    []string           `toml:"flags"`
	Tags     []string           `toml:"tags"`
	Packages map[string]Package `toml:"packages"`
	Coverage *Coverage          `toml:"coverage"`
}

// A Package narrows what the tests in some directories depend on, where
// Treemark cannot see it.
type Package struct {
	Inputs glob.List `toml:"inputs"`
}

// Coverage is the [checks.test.coverage] table.
type Coverage struct {
	Threshold float64 `toml:"threshold"` // in percent of statements
	Profile   string  `toml:"profile"`   // where the merged profile is written
}

// On reports whether the check is enabled.
func (c Check) On() bool { return c.Enabled == nil || *c.Enabled }

// Cacheable reports whether a pass of the check may be remembered.
func (c Check) Cacheable() bool { return c.Cache == nil || *c.Cache }

// Limit is how long the check may run.
func (c Check) Limit() time.Duration {
	if limit, err := time.ParseDuration(c.Timeout); err == nil {
		return limit
	}
	return time.Hour
}

// A builtIn is a check that Treemark implements. Giving its table a run line
// replaces it with a custom check.
type builtIn struct {
	name     string
	tier     Tier
	keys     []string // what it accepts beside the keys of every check
	optional bool     // off until treemark.toml names it
}

func builtIns() []builtIn {
	return []builtIn{
		{name: "fmt", tier: Verify, keys: []string{"flags", "files"}},
		{name: "vet", tier: Verify, keys: []string{"flags", "tags"}},
		{name: "tidy", tier: CI},
		{name: "test", tier: CI, keys: []string{"flags", "tags", "packages", "coverage"}},
	}
}

// CheckNames lists the enabled checks: the built-in ones, then the user's by name.
func (c *Config) CheckNames() []string {
	var names []string
	for _, b := range builtIns() {
		names = append(names, b.name)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Checks)) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		check, ok := c.Checks[name]
		return !ok || !check.On()
	})
}

// Source is the text that the configuration was read from.
func (c *Config) Source() string { return c.source }

// An Error is a fault in treemark.toml.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", FileName, e.Line, e.Message) }
