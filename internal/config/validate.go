package config

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/treemark/treemark/classify"
	"github.com/treemark/treemark/internal/glob"
	"github.com/treemark/treemark/internal/shell"
)

// A place is a key of the configuration, at which faults can be reported.
// Only the first fault is kept.
type place struct {
	config *Config
	key    []string
	first  **Error
}

func (p place) at(key ...string) place {
	p.key = slices.Concat(p.key, key)
	return p
}

func (p place) fail(message string) {
	if *p.first == nil {
		*p.first = p.config.ErrorAt(p.key, message)
	}
}

func (p place) globs(patterns []string) {
	for _, pattern := range patterns {
		if problem := glob.Problem(pattern); problem != "" {
			p.fail(fmt.Sprintf("bad glob %q: %s", pattern, problem))
		}
	}
}

func (p place) oneOf(value string, allowed ...string) {
	if !slices.Contains(allowed, value) {
		p.fail(fmt.Sprintf("%q is unknown: use one of %s", value, strings.Join(allowed, ", ")))
	}
}

func (p place) inTree(path string) {
	if !filepath.IsLocal(path) || strings.Contains(path, `\`) {
		p.fail(fmt.Sprintf("%q must be a path inside the repository, from its root, with forward slashes", path))
	}
}

// name requires a name that is safe as a word in a command or a workflow.
func (p place) name(name string) {
	unsafe := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && !strings.ContainsRune("-_.:", r)
	}
	if name == "" || name[0] == '-' || strings.ContainsFunc(name, unsafe) {
		p.fail("a name holds only letters, digits and - _ . :, and does not start with a dash")
	}
}

func (p place) duration(value string) {
	if limit, err := time.ParseDuration(value); value != "" && (err != nil || limit <= 0) {
		p.fail(fmt.Sprintf(`%q is not a duration: write one such as "90s" or "10m"`, value))
	}
}

func (p place) command(line string) {
	if line == "" {
		return
	}
	if _, err := shell.Parse(line); err != nil {
		p.fail("not a line for sh: " + err.Error())
	}
}

func (c *Config) validate() error {
	var first *Error
	root := place{config: c, first: &first}
	for _, dir := range c.Modules {
		root.at("modules").inTree(dir)
	}
	root.at("carry").globs(c.Carry)
	for _, pattern := range c.Carry {
		if clean := glob.Clean(pattern); clean == "." || clean[0] == '!' || strings.HasPrefix(clean+"/", ".git/") {
			root.at("carry").fail(fmt.Sprintf("%q cannot be carried: name the ignored files or directories that checks need", pattern))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Classes)) {
		validateClass(root.at("classes", name), name, c.Classes[name])
	}
	for _, name := range slices.Sorted(maps.Keys(c.Checks)) {
		c.Checks[name].validate(root.at("checks", name), name)
	}
	c.validateNeeds(root)
	root.at("hooks", "pre_push").oneOf(c.Hooks.PrePush, PrePushRun, PrePushRequire)
	c.GitHub.validate(root.at("github"))
	c.Conventions.validate(root)
	c.Agents.validate(root)
	if first != nil {
		return first
	}
	return nil
}

func validateClass(p place, name string, class classify.Class) {
	p.name(name)
	switch {
	case name == classify.Code:
		p.fail("code is all that docs does not claim: add the paths to exclude under [classes.docs]")
	case strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" || strings.IndexAny(name, "0123456789-") == 0:
		p.fail("a class is also an output of the workflow, so its name holds only a-z, digits, - and _, and starts with a letter")
	case name == "matrix", name == "run":
		p.fail("the workflow's plan has an output of that name: choose another")
	case class.Include == nil:
		p.fail("a class needs an include list")
	}
	p.at("include").globs(class.Include)
	p.at("exclude").globs(class.Exclude)
}

func (c Check) validate(p place, name string) {
	p.name(name)
	p.at("tier").oneOf(string(c.Tier), string(Verify), string(CI))
	for _, class := range c.When {
		p.at("when").oneOf(class, p.config.Classes.Names()...)
	}
	p.at("inputs").globs(c.Inputs)
	p.at("outputs").globs(c.Outputs)
	p.at("files").globs(c.Files)
	p.at("timeout").duration(c.Timeout)
	p.at("run").command(c.Run)
	p.at("fix").command(c.Fix)
	if c.Dir != "" {
		p.at("dir").inTree(c.Dir)
	}
	for key, variables := range map[string][]string{"env": c.Env, "set_env": slices.Collect(maps.Keys(c.SetEnv))} {
		if i := slices.IndexFunc(variables, func(v string) bool { return v == "" || strings.ContainsAny(v, "=$* \x00") }); i >= 0 {
			p.at(key).fail(fmt.Sprintf("%q is not the name of a variable: list names under env, and give values under set_env", variables[i]))
		}
	}
	for _, dirs := range slices.Sorted(maps.Keys(c.Packages)) {
		p.at("packages", dirs).globs(append([]string{dirs}, c.Packages[dirs].Inputs...))
		if c.Packages[dirs].Inputs == nil {
			p.at("packages", dirs).fail("list what these tests read under inputs, or write inputs = [] for nothing")
		}
	}
	if c.Coverage != nil {
		c.Coverage.validate(p.at("coverage"))
	}
	c.validateKeys(p, name)
}

func (c Coverage) validate(p place) {
	if !(c.Threshold >= 0 && c.Threshold <= 100) {
		p.at("threshold").fail("write a percentage from 0 to 100")
	}
	if c.Profile != "" {
		p.at("profile").inTree(c.Profile)
	}
}

// validateKeys refuses a key that this kind of check would silently ignore.
func (c Check) validateKeys(p place, name string) {
	kind, accepted := "a custom check", []string{"fix", "dir", "files"}
	if c.Run == "" {
		i := slices.IndexFunc(builtIns(), func(b builtIn) bool { return b.name == name })
		if i >= 0 {
			kind, accepted = "the built-in "+name, builtIns()[i].keys
		} else if c.On() {
			p.fail(`a custom check needs a command: add run = "…"`)
		}
	}
	given := map[string]bool{
		"fix": c.Fix != "", "dir": c.Dir != "", "files": c.Files != nil, "flags": c.Flags != nil,
		"tags": c.Tags != nil, "packages": c.Packages != nil, "coverage": c.Coverage != nil,
	}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if given[key] && !slices.Contains(accepted, key) {
			p.at(key).fail(kind + " has no use for this key: remove it")
		}
	}
}

func (c *Config) validateNeeds(root place) {
	enabled := c.CheckNames()
	done := map[string]bool{}
	var visit func(path []string)
	visit = func(path []string) {
		name := path[len(path)-1]
		if done[name] {
			return
		}
		p := root.at("checks", name, "needs")
		for _, need := range c.Checks[name].Needs {
			switch {
			case !slices.Contains(enabled, need):
				p.fail(fmt.Sprintf("%q is unknown or disabled: use one of %s", need, strings.Join(enabled, ", ")))
			case slices.Contains(path, need):
				p.fail(fmt.Sprintf("circular needs (%s → %s): remove one", strings.Join(path[slices.Index(path, need):], " → "), need))
			case !c.Checks[name].Tier.Includes(c.Checks[need].Tier):
				p.fail(fmt.Sprintf(`%q runs only in ci: set tier = "ci" here too`, need))
			default:
				visit(append(path, need))
			}
		}
		done[name] = true
	}
	for _, name := range enabled {
		visit([]string{name})
	}
}
