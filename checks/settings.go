package checks

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/marker"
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

// Settings is one [checks.NAME] table of treemark.toml. Its JSON is a part of
// every key, so it leaves out what only decides when the check runs, or what follows it.
type Settings struct {
	// Enabled turns the check off when false.
	Enabled *bool `toml:"enabled" json:"-"`
	// Tier is verify for a static check, and ci for a slow one.
	Tier Tier `toml:"tier" json:"-"`
	// When lists the classes of change for which a push or a pull request requires the check.
	When []string `toml:"when" json:"-"`
	// Needs lists the checks that must pass first.
	Needs []string `toml:"needs" json:",omitzero"`
	// Inputs lists the files that the result depends on.
	Inputs glob.List `toml:"inputs" json:",omitzero"`
	// Env names the variables that the result depends on.
	Env []string `toml:"env" json:",omitzero"`
	// SetEnv gives variables a value while the check runs.
	SetEnv map[string]string `toml:"set_env" json:",omitzero"`
	// Tools names the programs that the result depends on, beside those that the command starts.
	Tools []string `toml:"tools" json:",omitzero"`
	// Outputs lists the ignored files that the check leaves, which are copied back.
	Outputs glob.List `toml:"outputs" json:",omitzero"`
	// Timeout is how long the check may run, such as "10m".
	Timeout string `toml:"timeout" json:",omitzero"`
	// Cache has the check run every time when false.
	Cache *bool `toml:"cache" json:",omitzero"`
	// IgnoreEnv names variables, or patterns such as "MY_*", that never matter to this check.
	IgnoreEnv []string `toml:"ignore_env" json:",omitzero"`
	// Setup is a line for sh that starts what the check needs, such as a database.
	Setup string `toml:"setup" json:",omitzero"`
	// Teardown is a line for sh that stops it again, however the check ends.
	Teardown string `toml:"teardown" json:",omitzero"`

	// Run is the command, a line for sh.
	Run string `toml:"run" json:",omitzero"`
	// Fix is the command that `treemark fix` runs.
	Fix string `toml:"fix" json:"-"`
	// Dir is where the command runs, from the root.
	Dir string `toml:"dir" json:",omitzero"`
	// Files lists the files that are checked, and remembered, one by one.
	Files glob.List `toml:"files" json:"-"`
	// View is how the command finds a tree that is not committed: "staged" on HEAD, or "committed" on top of it.
	View string `toml:"view" json:",omitzero"`
	// OS lists the runners that the workflow runs the check on.
	OS []string `toml:"os" json:"-"`

	// Flags is passed on to gofmt, go vet or go test.
	Flags []string `toml:"flags" json:",omitzero"`
	// Tags lists build tags.
	Tags []string `toml:"tags" json:",omitzero"`
	// Packages narrows what the tests in some directories depend on.
	Packages map[string]Package `toml:"packages" json:"-"`
	// Platforms lists more platforms to vet for, such as "windows/amd64".
	Platforms []string `toml:"platforms" json:",omitzero"`
	// Plain always has the go command build and run the tests, one binary to a package.
	Plain bool `toml:"plain" json:",omitzero"`
	// Retries is how often a failed test is run again. One that then passes is reported as flaky.
	Retries int `toml:"retries" json:"-"`
	// Coverage measures what the tests cover.
	Coverage *Coverage `toml:"coverage" json:"-"`
	// Version is the release of golangci-lint to run, such as "v2.7.2". The default is the one that the repository pins.
	Version string `toml:"version" json:",omitzero"`

	// Old excuses files from a built-in file check for as long as they stay as they are.
	// It maps each path to the start of its git object id, or to "*" for any content.
	Old map[string]string `toml:"old" json:"-"`
	// HardBreaks lists the files in which a line may end in two spaces, as in Markdown.
	HardBreaks glob.List `toml:"hard_breaks" json:",omitzero"`
	// OnlyLF refuses every line ending but LF, even in a file that does not mix them.
	OnlyLF bool `toml:"only_lf" json:",omitzero"`
	// MaxKB is the size that a file may have, in units of 1,024 bytes. The default is 500.
	MaxKB int `toml:"max_kb" json:",omitzero"`
	// MultipleDocuments allows several documents in one YAML file.
	MultipleDocuments bool `toml:"multiple_documents" json:",omitzero"`
	// SyntaxOnly allows several documents, unknown tags and repeated keys in YAML.
	SyntaxOnly bool `toml:"syntax_only" json:",omitzero"`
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
func (s Settings) On() bool { return s.Enabled == nil || *s.Enabled }

// Cacheable reports whether a pass of the check may be remembered.
func (s Settings) Cacheable() bool { return s.Cache == nil || *s.Cache }

// Limit is how long the check may run.
func (s Settings) Limit() time.Duration {
	if limit, err := time.ParseDuration(s.Timeout); err == nil {
		return limit
	}
	return time.Hour
}

// The values of [Settings.View].
const (
	ViewStaged    = "staged"
	ViewCommitted = "committed"
)

// GitView is [Settings.View], or the default of the check's tier.
func (s Settings) GitView() string {
	if s.Tier == CI {
		return cmp.Or(s.View, ViewCommitted)
	}
	return cmp.Or(s.View, ViewStaged)
}

// WorkDir is where a custom check runs, from the root.
func (s Settings) WorkDir() string { return cmp.Or(s.Dir, ".") }

// VariableRefs names the facts about these variables, less those that the check sets itself.
func (s Settings) VariableRefs(names []string) (refs []marker.Ref) {
	for _, name := range names {
		if _, set := s.SetEnv[name]; !set {
			refs = append(refs, marker.Ref{Kind: marker.Env, Name: name})
		}
	}
	return refs
}

// ProgramRefs names the fact that identifies a program of the check's, if it needs one.
func (s Settings) ProgramRefs(program string) []marker.Ref {
	switch {
	case InTree(program):
		if file := path.Join(s.WorkDir(), program); filepath.IsLocal(file) {
			return []marker.Ref{{Kind: marker.File, Name: file}}
		}
		return nil
	case program == "go", program == "gofmt", program == "treemark":
		// The first two are part of the toolchain, which has a fact of its own.
		// Which build of Treemark is on PATH must never matter.
		return nil
	}
	return []marker.Ref{{Kind: marker.Tool, Name: program}}
}

// InTree reports whether a program is named by a relative path, and so is not looked for on PATH.
func InTree(program string) bool { return strings.Contains(program, "/") && !filepath.IsAbs(program) }
