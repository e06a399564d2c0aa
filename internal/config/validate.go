package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/classify"
	"github.com/treemark/treemark/glob"
)

func (c *Config) validate() error {
	root := c.Root()
	for _, dir := range c.Modules {
		root.At("modules").InTree(dir)
	}
	root.At("carry").Globs(c.Carry)
	root.At("ignore_env").Globs(c.IgnoreEnv)
	for _, pattern := range c.Carry {
		if clean := glob.Clean(pattern); clean == "." || clean[0] == '!' || strings.HasPrefix(clean+"/", ".git/") {
			root.At("carry").Fail(fmt.Sprintf(
				"%q cannot be carried: name the ignored files or directories that checks need", pattern))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Classes)) {
		validateClass(root.At("classes", name), name, c.Classes[name])
	}
	for _, name := range slices.Sorted(maps.Keys(c.Checks)) {
		validateCheck(root.At("checks", name), name, c.Checks[name])
	}
	c.validateNeeds(root)
	root.At("hooks", "pre_push").OneOf(c.Hooks.PrePush, PrePushRun, PrePushRequire)
	c.GitHub.validate(root.At("github"))
	c.Conventions.validate(root)
	return root.Err()
}

func validateClass(p Place, name string, class classify.Class) {
	p.Name(name)
	switch {
	case name == classify.Code:
		p.Fail("code is all that docs does not claim: add the paths to exclude under [classes.docs]")
	case strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" || strings.IndexAny(name, "0123456789-") == 0:
		p.Fail("a class is also an output of the workflow, " +
			"so its name holds only a-z, digits, - and _, and starts with a letter")
	case name == "matrix", name == "run":
		p.Fail("the workflow's plan has an output of that name: choose another")
	case class.Include == nil:
		p.Fail("a class needs an include list")
	}
	p.At("include").Globs(class.Include)
	p.At("exclude").Globs(class.Exclude)
}

func validateCheck(p Place, name string, c checks.Settings) {
	p.Name(name)
	p.At("tier").OneOf(string(c.Tier), string(checks.Verify), string(checks.CI))
	for _, class := range c.When {
		p.At("when").Class(class)
	}
	p.At("inputs").Globs(c.Inputs)
	p.At("outputs").Globs(c.Outputs)
	p.At("files").Globs(c.Files)
	p.At("timeout").Duration(c.Timeout)
	p.At("run").Command(c.Run)
	p.At("fix").Command(c.Fix)
	p.At("setup").Command(c.Setup)
	p.At("teardown").Command(c.Teardown)
	p.At("ignore_env").Globs(c.IgnoreEnv)
	p.At("view").OneOf(c.GitView(), checks.ViewStaged, checks.ViewCommitted)
	if c.Retries < 0 || c.Retries > 10 {
		p.At("retries").Fail("write a number from 0 to 10")
	}
	for _, platform := range c.Platforms {
		if system, arch, _ := strings.Cut(platform, "/"); system == "" || arch == "" {
			p.At("platforms").Fail(fmt.Sprintf(`%q is not a platform: write one such as "windows/amd64"`, platform))
		}
	}
	if c.Version != "" && (!semver.IsValid(c.Version) || !strings.Contains(c.Version, ".")) {
		p.At("version").Fail(fmt.Sprintf(`%q is not a release: write one such as "v2.7.2"`, c.Version))
	}
	if c.Dir != "" {
		p.At("dir").InTree(c.Dir)
	}
	validateVariables(p.At("env"), c.Env)
	validateVariables(p.At("set_env"), slices.Sorted(maps.Keys(c.SetEnv)))
	for _, dirs := range slices.Sorted(maps.Keys(c.Packages)) {
		p.At("packages", dirs).Globs(append([]string{dirs}, c.Packages[dirs].Inputs...))
		if c.Packages[dirs].Inputs == nil {
			p.At("packages", dirs).Fail("list what these tests read under inputs, or write inputs = [] for nothing")
		}
	}
	if c.Coverage != nil {
		validateCoverage(p.At("coverage"), *c.Coverage)
	}
	validateFileCheck(p, c)
	validateKeys(p, name, c)
}

func validateFileCheck(p Place, c checks.Settings) {
	p.At("hard_breaks").Globs(c.HardBreaks)
	if c.MaxKB < 0 {
		p.At("max_kb").Fail("write a number above 0")
	}
	const shortestID = 7
	for _, path := range slices.Sorted(maps.Keys(c.Old)) {
		id := c.Old[path]
		if id != "*" && (len(id) < shortestID || strings.Trim(id, "0123456789abcdef") != "") {
			p.At("old", path).Fail(`write at least 7 digits of what "git hash-object FILE" prints, or "*" for any content`)
		}
	}
}

func validateVariables(p Place, names []string) {
	for _, name := range names {
		if name == "" || strings.ContainsAny(name, "=$* \x00") {
			p.Fail(fmt.Sprintf("%q is not the name of a variable: list names under env, and give values under set_env", name))
		}
	}
}

func validateCoverage(p Place, c checks.Coverage) {
	if !(c.Threshold >= 0 && c.Threshold <= 100) {
		p.At("threshold").Fail("write a percentage from 0 to 100")
	}
	if c.Profile != "" {
		p.At("profile").InTree(c.Profile)
	}
}

// validateKeys refuses a key that this kind of check would silently ignore.
func validateKeys(p Place, name string, c checks.Settings) {
	kind, accepted := "a custom check", []string{"fix", "dir", "files", "view", "os"}
	if c.Run == "" {
		if builtIn, ok := p.config.builtIn(name); ok {
			kind, accepted = "the built-in "+name, builtIn.Keys
		} else if c.On() {
			p.Fail(`a custom check needs a command: add run = "…"`)
		}
	}
	given := map[string]bool{
		"fix": c.Fix != "", "dir": c.Dir != "", "files": c.Files != nil, "flags": c.Flags != nil,
		"tags": c.Tags != nil, "packages": c.Packages != nil, "coverage": c.Coverage != nil,
		"view": c.View != "", "os": c.OS != nil, "platforms": c.Platforms != nil, "plain": c.Plain,
		"retries": c.Retries != 0, "old": c.Old != nil, "hard_breaks": c.HardBreaks != nil, "only_lf": c.OnlyLF,
		"max_kb": c.MaxKB != 0, "multiple_documents": c.MultipleDocuments, "syntax_only": c.SyntaxOnly,
		"version": c.Version != "",
	}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if given[key] && !slices.Contains(accepted, key) {
			p.At(key).Fail(kind + " has no use for this key: remove it")
		}
	}
}

func (c *Config) validateNeeds(root Place) {
	enabled := c.CheckNames()
	done := map[string]bool{}
	var visit func(path []string)
	visit = func(path []string) {
		name := path[len(path)-1]
		if done[name] {
			return
		}
		p := root.At("checks", name, "needs")
		for _, need := range c.Checks[name].Needs {
			switch {
			case !slices.Contains(enabled, need):
				p.Fail(fmt.Sprintf("%q is unknown or disabled: use one of %s", need, strings.Join(enabled, ", ")))
			case slices.Contains(path, need):
				circle := strings.Join(path[slices.Index(path, need):], " → ")
				p.Fail(fmt.Sprintf("circular needs (%s → %s): remove one", circle, need))
			case !c.Checks[name].Tier.Includes(c.Checks[need].Tier):
				p.Fail(fmt.Sprintf(`%q runs only in ci: set tier = "ci" here too`, need))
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
