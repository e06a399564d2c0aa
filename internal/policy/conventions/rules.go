// Package conventions judges files by a team's conventions, the [rules.ID] tables of
// treemark.toml. It is the one engine behind the rules check, `treemark rules`,
// the commit rules and the agent hooks.
package conventions

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/plaintext"
)

// A Violation is one line that breaks one rule.
type Violation struct {
	Path    string       `json:"file"` // from the root
	Line    int          `json:"line"`
	Rule    string       `json:"rule"`
	Level   config.Level `json:"level"`
	Message string       `json:"message"`
}

// Blocks reports whether the violation is more than a warning.
func (v Violation) Blocks() bool { return v.Level == config.Block }

func (v Violation) String() string {
	label := ""
	if !v.Blocks() {
		label = "warning: "
	}
	return fmt.Sprintf("%s:%d: %s%s [%s]", plaintext.QuoteIfUnsafe(v.Path), v.Line, label, v.Message, v.Rule)
}

// A Set is rules that are ready to judge. It is safe for concurrent use.
type Set []*Rule

// A Rule is one compiled rule, with its defaults filled in.
type Rule struct {
	ID string
	config.Rule

	// understands says whether the rule means anything in a file of this name.
	understands func(path string) bool
	// find returns the lines that break it. Line 0 is the file as a whole.
	find func(*file) []int
	isGo bool
}

// Compile prepares the rules of the given scopes.
func Compile(cfg *config.Config, scopes ...config.Scope) (set Set) {
	for _, id := range slices.Sorted(maps.Keys(cfg.Rules)) {
		if settings := cfg.Rules[id]; slices.Contains(scopes, settings.Scope(id)) {
			set = append(set, compile(id, settings))
		}
	}
	return set
}

func compile(id string, settings config.Rule) *Rule {
	r := &Rule{ID: id, Rule: settings, understands: func(string) bool { return true }}
	var message string
	switch {
	case r.Forbid != "":
		r.find, message = newLinePattern(r.Forbid).find, "no line may match "+r.Forbid
	case r.Require != "":
		r.find, message = required(r.Require), "the file must match "+r.Require
	case len(r.ForbidCall)+len(r.ForbidImport)+len(r.ForbidDiscard) > 0:
		r.find, message = r.findInGo, r.describeGo()
		r.isGo, r.understands = true, func(path string) bool { return strings.HasSuffix(path, ".go") }
	case id == config.DebugLeftovers:
		leftovers := newDebugLeftovers()
		r.find, r.understands, message = leftovers.find, leftovers.understands, "remove this debugging leftover"
	case id == config.TodoOwner:
		r.find, message = ownerlessTodos(), "name who will do it, as in TODO(name)"
	}
	r.Message = strings.Join(strings.Fields(cmp.Or(r.Message, message)), " ")
	r.Level = cmp.Or(r.Level, config.Block)
	return r
}

// Covers reports whether the rule applies to a file.
func (r *Rule) Covers(path string) bool {
	// The configuration spells out every forbidden pattern.
	if !r.understands(path) || path == config.FileName && !slices.Contains(r.Paths, path) {
		return false
	}
	return Selects(r.Paths, path)
}

// Selects reports whether a list covers path. A list that includes nothing by
// name starts from all of the team's own files, which leaves out vendored code
// and test data.
func Selects(list glob.List, path string) bool {
	if slices.ContainsFunc(list, func(pattern string) bool { return !strings.HasPrefix(pattern, "!") }) {
		return list.Match(path)
	}
	return !under(path, "vendor") && !under(path, "node_modules") && !under(path, "testdata") &&
		(len(list) == 0 || list.Match(path))
}

func under(path, dir string) bool { return strings.Contains("/"+path, "/"+dir+"/") }

// For returns the rules that apply to a file.
func (s Set) For(path string) Set {
	return slices.DeleteFunc(slices.Clone(s), func(r *Rule) bool { return !r.Covers(path) })
}

// A Verdict is what the rules make of one file.
type Verdict struct {
	Violations []Violation
	// Excused holds what would be violations, but for an excuse in the file.
	Excused []Violation
}

// Check judges a whole file.
func (s Set) Check(path string, content []byte) Verdict {
	f := newFile(path, content)
	verdict := s.judge(f)
	// Go itself never builds what is under testdata, where broken files are the point.
	if f.syntax != nil && f.syntax.faultLine > 0 && !under(path, "testdata") {
		for _, r := range s.For(path) {
			if r.isGo {
				verdict.Violations = append(verdict.Violations, Violation{path, f.syntax.faultLine, r.ID, r.Level,
					"this is not valid Go, so it cannot be judged: correct it, or exclude the file in the rule's paths"})
			}
		}
	}
	return verdict
}

func (s Set) judge(f *file) (verdict Verdict) {
	if strings.Contains(f.text, "\x00") {
		return verdict // It is not text.
	}
	for _, r := range s.For(f.path) {
		for _, line := range r.find(f) {
			violation := Violation{Path: f.path, Line: max(line, 1), Rule: r.ID, Level: r.Level, Message: r.Message}
			if f.excuses(r.ID, line) {
				verdict.Excused = append(verdict.Excused, violation)
			} else {
				verdict.Violations = append(verdict.Violations, violation)
			}
		}
	}
	slices.SortStableFunc(verdict.Violations, func(a, b Violation) int { return a.Line - b.Line })
	return verdict
}

// A file is the text being judged. What only some rules need is worked out on first use.
type file struct {
	path, text string
	split      []string
	syntax     *goSyntax
}

func newFile(path string, content []byte) *file {
	return &file{path: path, text: plaintext.Decode(content)}
}

func (f *file) lines() []string {
	if f.split == nil {
		f.split = slices.Collect(strings.Lines(f.text))
		for i, line := range f.split {
			f.split[i] = strings.TrimSuffix(line, "\n")
		}
	}
	return f.split
}

// line returns the line with this number, or "".
func (f *file) line(number int) string {
	if lines := f.lines(); number >= 1 && number <= len(lines) {
		return lines[number-1]
	}
	return ""
}

func (f *file) excuses(id string, line int) bool {
	if line == 0 {
		return slices.ContainsFunc(f.lines(), func(text string) bool { return Suppressed(id, "", text) })
	}
	return Suppressed(id, f.line(line-1), f.line(line))
}
