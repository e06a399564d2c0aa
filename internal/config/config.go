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

// Config is a valid treemark.toml with its defaults filled in. The comments on
// its fields, and on those of its tables, become the descriptions in
// treemark.schema.json.
type Config struct {
	// Modules lists the directories of the Go modules to check. The default is all of them.
	Modules []string `toml:"modules"`
	// Carry lists the ignored paths that checks need.
	Carry []string `toml:"carry"`
	// Classes sorts changed paths into docs and classes of your own. What is not docs is code.
	Classes classify.Rules `toml:"classes"`
	// Checks holds the checks by name. A built-in check's name adjusts it.
	Checks map[string]Check `toml:"checks"`
	// Hooks adjusts the git hooks.
	Hooks Hooks `toml:"hooks"`
	// GitHub sets the axes of the workflow's matrix.
	GitHub GitHub `toml:"github"`
	Conventions
	Agents

	source string
}

// Hooks is the [hooks] table.
type Hooks struct {
	// PrePush says whether a push without a marker runs the checks or is refused.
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
	// Enabled turns the check off when false.
	Enabled *bool `toml:"enabled"`
	// Tier is verify for a static check, and ci for a slow one.
	Tier Tier `toml:"tier"`
	// When lists the classes of change for which a push or a pull request requires the check.
	When []string `toml:"when"`
	// Needs lists the checks that must pass first.
	Needs []string `toml:"needs"`
	// Inputs lists the files that the result depends on.
	Inputs glob.List `toml:"inputs"`
	// Env names the variables that the result depends on.
	Env []string `toml:"env"`
	// SetEnv gives variables a value while the check runs.
	SetEnv map[string]string `toml:"set_env"`
	// Tools names the programs that the result depends on, beside those that the command starts.
	Tools []string `toml:"tools"`
	// Outputs lists the ignored files that the check leaves, which are copied back.
	Outputs glob.List `toml:"outputs"`
	// Timeout is how long the check may run, such as "10m".
	Timeout string `toml:"timeout"`
	// Cache has the check run every time when false.
	Cache *bool `toml:"cache"`

	// Run is the command, a line for sh.
	Run string `toml:"run"`
	// Fix is the command that `treemark fix` runs.
	Fix string `toml:"fix"`
	// Dir is where the command runs, from the root.
	Dir string `toml:"dir"`
	// Files lists the files that are checked, and remembered, one by one.
	Files glob.List `toml:"files"`

	// Flags is passed on to gofmt, go vet or go test.
	Flags []string `toml:"flags"`
	// Tags lists build tags.
	Tags []string `toml:"tags"`
	// Packages narrows what the tests in some directories depend on.
	Packages map[string]Package `toml:"packages"`
	// Coverage measures what the tests cover.
	Coverage *Coverage `toml:"coverage"`
}

// A Package narrows what the tests in some directories depend on, where
// Treemark cannot see it.
type Package struct {
	// Inputs lists the files that these tests read.
	Inputs glob.List `toml:"inputs"`
}

// Coverage is the [checks.test.coverage] table.
type Coverage struct {
	// Threshold is the least percentage of statements that passes.
	Threshold float64 `toml:"threshold"`
	// Profile is where the merged profile is written.
	Profile string `toml:"profile"`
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
		{name: "links", tier: Verify, keys: []string{"files"}, optional: true},
		{name: "rules", tier: Verify},
		{name: "tidy", tier: CI},
		{name: "test", tier: CI, keys: []string{"flags", "tags", "packages", "coverage"}},
	}
}

// IsBuiltIn reports whether Treemark implements a check of this name.
func IsBuiltIn(name string) bool {
	return slices.ContainsFunc(builtIns(), func(b builtIn) bool { return b.name == name })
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
		// The built-in rules check exists as soon as there is a rule for it.
		return !ok || !check.On() || name == "rules" && check.Run == "" && !c.HasRules(WholeFiles)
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
