// Package config reads and validates treemark.toml.
package config

import (
	"fmt"
	"maps"
	"slices"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/classify"
)

// FileName is the configuration's name, at the root of the tree.
const FileName = "treemark.toml"

// Config is a valid treemark.toml with its defaults filled in. The comments on
// its fields, and on those of its tables, become the descriptions in
// treemark.schema.json.
type Config struct {
	// MinVersion is the oldest Treemark that may read this file, such as "1.2.0".
	MinVersion string `toml:"min_version"`
	// Modules lists the directories of the Go modules to check. The default is all of them.
	Modules []string `toml:"modules"`
	// Carry lists the ignored paths that checks need.
	Carry []string `toml:"carry"`
	// IgnoreEnv names variables, or patterns such as "MY_*", that never matter to any check.
	IgnoreEnv []string `toml:"ignore_env"`
	// Classes sorts changed paths into docs and classes of your own. What is not docs is code.
	Classes classify.Rules `toml:"classes"`
	// Checks holds the checks by name. A built-in check's name adjusts it.
	Checks map[string]checks.Settings `toml:"checks"`
	// Hooks adjusts the git hooks.
	Hooks Hooks `toml:"hooks"`
	// GitHub adjusts the workflow.
	GitHub GitHub `toml:"github"`
	Conventions

	source   string
	builtIns []checks.Check
	// hasLayerTables means that the file has one of the [LayerTables].
	hasLayerTables bool
}

// Hooks is the [hooks] table.
type Hooks struct {
	// PrePush says whether a push without a marker runs the checks or is refused.
	PrePush string `toml:"pre_push"`
	// Fix has pre-commit apply the fixes to what is staged, and let the commit go on.
	Fix bool `toml:"fix"`
}

// What pre-push does about a missing marker.
const (
	PrePushRun     = "run"
	PrePushRequire = "require"
)

// A Catalogue returns the built-in checks for a configuration. Giving one's
// table a run line replaces it with a custom check.
type Catalogue func(*Config) []checks.Check

func (c *Config) builtIn(name string) (checks.Check, bool) {
	for _, check := range c.builtIns {
		if check.Name == name {
			return check, true
		}
	}
	return checks.Check{}, false
}

// CheckNames lists the enabled checks: the built-in ones, then the user's by name.
func (c *Config) CheckNames() []string {
	var names []string
	for _, check := range c.builtIns {
		names = append(names, check.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Checks)) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		settings, ok := c.Checks[name]
		return !ok || !settings.On()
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
