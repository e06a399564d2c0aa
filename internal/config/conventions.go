package config

import (
	"fmt"
	"maps"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/treemark/treemark/glob"
)

// Conventions holds the tables for a team's rules on the tree and on commits.
type Conventions struct {
	// Rules holds the team's conventions by id. An empty table turns on the
	// ready-made rule debug-leftovers or todo-owner.
	Rules map[string]Rule `toml:"rules"`
	// Commit holds the rules for commits, which no marker skips.
	Commit Commit `toml:"commit"`
}

// A Rule is one [rules.ID] table.
type Rule struct {
	// Paths lists the files that the rule covers. The default is all but vendor, node_modules and testdata.
	Paths glob.List `toml:"paths"`
	// Message tells whoever breaks the rule what to do. With paths and nothing else, it is a
	// reminder for an agent that edits one of those files.
	Message string `toml:"message"`
	// Level is block, the default, or warn.
	Level Level `toml:"level"`
	// AddedOnly applies the rule only to the lines that a change adds.
	AddedOnly bool `toml:"added_only"`

	// Forbid is a regular expression that no line may match.
	Forbid string `toml:"forbid"`
	// Require is a regular expression that each file must match somewhere.
	Require string `toml:"require"`
	// ForbidCall lists Go functions that must not be called, such as "panic", "os.Exit" or "*.Skip".
	ForbidCall []string `toml:"forbid_call"`
	// ForbidImport lists Go packages that must not be imported, such as "unsafe" or "example.com/old/...".
	ForbidImport []string `toml:"forbid_import"`
	// ForbidDiscard lists Go functions whose result must not be assigned to _. "*" is every function.
	ForbidDiscard []string `toml:"forbid_discard"`
}

// A Level says what breaking a rule leads to.
type Level string

// The levels.
const (
	Block Level = "block"
	Warn  Level = "warn"
)

// The ids of the ready-made rules.
const (
	DebugLeftovers = "debug-leftovers"
	TodoOwner      = "todo-owner"
)

// A Scope is what a rule is judged on.
type Scope int

// The scopes.
const (
	WholeFiles Scope = iota // by the rules check
	AddedLines              // by the commit rules, since a tree does not say what is new
	Reminder                // on nothing: its message is shown to an agent that edits one of its files
)

// Scope says what the rule with this id is judged on.
func (r Rule) Scope(id string) Scope {
	if r.kinds() == 0 && id != DebugLeftovers && id != TodoOwner {
		return Reminder
	}
	if r.AddedOnly {
		return AddedLines
	}
	return WholeFiles
}

// HasRules reports whether any rule has this scope.
func (c Conventions) HasRules(scope Scope) bool {
	for id, rule := range c.Rules {
		if rule.Scope(id) == scope {
			return true
		}
	}
	return false
}

// kinds counts the ways in which the rule finds what breaks it.
func (r Rule) kinds() int {
	forGo := len(r.ForbidCall) + len(r.ForbidImport) + len(r.ForbidDiscard)
	return min(len(r.Forbid), 1) + min(len(r.Require), 1) + min(forGo, 1)
}

// Commit is the [commit] table.
type Commit struct {
	// Secrets refuses private keys and well-known tokens on added lines, unless false.
	Secrets *bool `toml:"secrets"`
	// ConflictMarkers refuses conflict markers on added lines, unless false.
	ConflictMarkers *bool `toml:"conflict_markers"`
	// Exclude lists the files that may hold secrets and conflict markers, such as test keys.
	Exclude glob.List `toml:"exclude"`
	// Protected lists the branches on which commits are refused, by name or glob.
	Protected []string `toml:"protected"`
	// Conventional requires subjects and pull request titles of the form "type(scope): description".
	Conventional bool `toml:"conventional"`
	// Changelog names the file that a branch with a code change must touch.
	Changelog string `toml:"changelog"`
}

// RefusesSecrets reports whether added lines are scanned for secrets.
func (c Commit) RefusesSecrets() bool { return c.Secrets == nil || *c.Secrets }

// RefusesConflictMarkers reports whether added lines are scanned for conflict markers.
func (c Commit) RefusesConflictMarkers() bool { return c.ConflictMarkers == nil || *c.ConflictMarkers }

func (c Conventions) validate(root Place) {
	for _, id := range slices.Sorted(maps.Keys(c.Rules)) {
		c.Rules[id].validate(root.At("rules", id), id)
	}
	commit := root.At("commit")
	commit.At("exclude").Globs(c.Commit.Exclude)
	commit.At("protected").Globs(c.Commit.Protected)
	for _, branch := range c.Commit.Protected {
		if strings.HasPrefix(branch, "refs/") || strings.ContainsAny(branch, " !") {
			commit.At("protected").Fail(
				fmt.Sprintf(`%q would match no branch: write each name as in ["main", "release/*"]`, branch))
		}
	}
	if c.Commit.Changelog != "" {
		commit.At("changelog").InTree(c.Commit.Changelog)
	}
}

func (r Rule) validate(p Place, id string) {
	p.Name(id)
	p.At("paths").Globs(r.Paths)
	if r.Paths != nil && len(r.Paths) == 0 {
		p.At("paths").Fail("an empty list covers no file: name some, or remove the key")
	}
	if r.Level != "" {
		p.At("level").OneOf(string(r.Level), string(Block), string(Warn))
	}
	if parsed := p.At("forbid").pattern(r.Forbid); parsed != nil && needsNewline(parsed) {
		p.At("forbid").Fail("it is matched against one line at a time, so it cannot hold a line break: use ^ and $")
	}
	p.At("require").pattern(r.Require)
	p.At("forbid_call").goNames(r.ForbidCall)
	p.At("forbid_import").goNames(r.ForbidImport)
	p.At("forbid_discard").goNames(r.ForbidDiscard)

	switch {
	case r.kinds() > 1:
		p.Fail("a rule has one of forbid, require, or the keys for Go: split it into several rules")
	case r.Scope(id) != Reminder:
	case r.Paths == nil || strings.TrimSpace(r.Message) == "" || r.Level != "" || r.AddedOnly:
		p.Fail("add forbid, require, forbid_call, forbid_import or forbid_discard, or name a ready-made rule: " +
			DebugLeftovers + ", " + TodoOwner + ". A reminder for agents has only paths and message")
	}
}

func (p Place) pattern(expression string) *syntax.Regexp {
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		p.Fail(strings.TrimPrefix(err.Error(), "error parsing regexp: ") +
			": write a regular expression in Go's syntax, with a backslash before a literal ( [ * + or ?")
	} else if strings.Contains(expression, "\b") {
		p.Fail(`in "double quotes", \b is a backspace: put the pattern in 'single quotes'`)
	}
	return parsed
}

func needsNewline(pattern *syntax.Regexp) bool {
	return pattern.Op == syntax.OpLiteral && slices.Contains(pattern.Rune, '\n') ||
		slices.ContainsFunc(pattern.Sub, needsNewline)
}

func (p Place) goNames(names []string) {
	p.Globs(names)
	for _, name := range names {
		if strings.ContainsAny(name, `()"!, `) {
			p.Fail(fmt.Sprintf(`%q would match nothing: write a bare name, such as "panic", "os.Exit" or "io/ioutil"`, name))
		}
	}
}
