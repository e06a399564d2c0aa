// Package classify sorts changed paths into classes: code, docs, and any that
// the user names. It is a pure function, and the one that both the git hooks
// and the CI plan call, so they cannot disagree.
package classify

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/treemark/treemark/glob"
)

// Every path is in exactly one of these two classes, and in any number of the user's.
const (
	Code = "code"
	Docs = "docs"
)

// A Class is the paths that match an Include pattern and no Exclude pattern.
type Class struct {
	Include []string `toml:"include"`
	Exclude []string `toml:"exclude"`
}

// Covers reports whether a path is in the class.
func (c Class) Covers(path string) bool {
	return glob.List(c.Include).Match(path) && !glob.List(c.Exclude).Match(path)
}

// Rules holds the classes by name. Code is not among them: it is all that Docs does not claim.
type Rules map[string]Class

// DefaultDocs is the docs class of a repository that configures none: prose and pictures.
// A schema or a script is code, wherever it lies.
func DefaultDocs() Class {
	return Class{Include: []string{"**/*.md", "docs/**/*.{rst,adoc,pdf,png,jpg,jpeg,gif,svg,webp}", "LICENSE*"}}
}

// Names lists the classes: code, docs, then the user's in order.
func (r Rules) Names() []string {
	users := slices.DeleteFunc(slices.Sorted(maps.Keys(r)), func(name string) bool { return name == Docs })
	return append([]string{Code, Docs}, users...)
}

// Facts is what the tree says about paths that look like docs and are not.
type Facts struct {
	// Embeds holds the tree's go:embed patterns, by the directory that declares them.
	Embeds map[string][]string
	// ReadByTests holds the paths that tests, or other checks of the ci tier, were seen to depend on.
	ReadByTests map[string]bool
	// NamedBy gives the test file whose source names a path.
	NamedBy map[string]string
}

// A Path is one changed path with its classes.
type Path struct {
	Path    string   `json:"path"`
	Classes []string `json:"classes"` // code or docs, then the user's
	Reason  string   `json:"reason"`  // why it is code or docs
}

// A Result is the classes of one change.
type Result struct {
	// Classes says of every class whether the change touches it.
	Classes map[string]bool `json:"classes"`
	Paths   []Path          `json:"paths"`
	// Doubt says why the change is not known. Every class then counts as touched.
	Doubt string `json:"doubt,omitempty"`
}

// In returns the changed paths that are in a class.
func (r Result) In(class string) (paths []string) {
	for _, changed := range r.Paths {
		if slices.Contains(changed.Classes, class) {
			paths = append(paths, changed.Path)
		}
	}
	return paths
}

// Summary says in a few words why the change is code, or is not.
func (r Result) Summary() string {
	switch {
	case r.Doubt != "":
		return r.Doubt
	case r.Classes[Code]:
		return fmt.Sprintf("it changes code, such as %q", r.In(Code)[0])
	case r.Classes[Docs]:
		return "it changes only docs"
	default:
		return "it changes nothing"
	}
}

// Paths classifies a change. Pass deleted paths and both sides of a rename too.
func Paths(paths []string, rules Rules, facts Facts) Result {
	result := newResult(rules, false)
	users := rules.Names()[2:]
	for _, changed := range paths {
		class, reason := codeOrDocs(changed, rules[Docs], facts)
		classes := []string{class}
		for _, name := range users {
			if rules[name].Covers(changed) {
				classes = append(classes, name)
			}
		}
		for _, name := range classes {
			result.Classes[name] = true
		}
		result.Paths = append(result.Paths, Path{Path: changed, Classes: classes, Reason: reason})
	}
	return result
}

// Unknown is the result for a change that cannot be listed, for the reason given.
func Unknown(rules Rules, doubt string) Result {
	result := newResult(rules, true)
	result.Doubt = doubt
	return result
}

func newResult(rules Rules, touched bool) Result {
	result := Result{Classes: map[string]bool{}, Paths: []Path{}}
	for _, name := range rules.Names() {
		result.Classes[name] = touched
	}
	return result
}

func codeOrDocs(file string, docs Class, facts Facts) (class, reason string) {
	pattern := glob.List(docs.Include).Find(file)
	if pattern == "" {
		return Code, "no docs pattern matches"
	}
	if excluded := glob.List(docs.Exclude).Find(file); excluded != "" {
		return Code, fmt.Sprintf("excluded from docs by %q", excluded)
	}
	if reason := alwaysCode(file, facts); reason != "" {
		return Code, reason
	}
	return Docs, fmt.Sprintf("matches %q", pattern)
}

func alwaysCode(file string, facts Facts) (reason string) {
	switch {
	case file == "treemark.toml":
		return "it configures the checks"
	case IsSource(file):
		return "it is a source file that Go builds"
	case IsModuleFile(file):
		return "it is a Go module file"
	case strings.Contains("/"+file, "/testdata/"), strings.Contains("/"+file, "/fixtures/"):
		return "it is test data"
	case facts.ReadByTests[file]:
		return "a test reads it"
	case facts.NamedBy[file] != "":
		return fmt.Sprintf("the test %q names it", facts.NamedBy[file])
	}
	for dir := file; dir != "." && dir != "/"; {
		dir = path.Dir(dir)
		for _, pattern := range facts.Embeds[dir] {
			if Embeds(pattern, strings.TrimPrefix(file, dir+"/")) {
				return fmt.Sprintf("the package in %q embeds %q", dir, pattern)
			}
		}
	}
	return ""
}

// IsSource reports whether the go command builds files with this name.
func IsSource(file string) bool {
	switch path.Ext(file) {
	case ".go", ".c", ".cc", ".cpp", ".cxx", ".m", ".h", ".hh", ".hpp", ".hxx",
		".f", ".F", ".for", ".f90", ".s", ".S", ".sx", ".swig", ".swigcxx", ".syso", ".pgo":
		return true
	}
	return false
}

// IsModuleFile reports whether a file says which modules a build uses.
func IsModuleFile(file string) bool {
	switch path.Base(file) {
	case "go.mod", "go.sum", "go.work", "go.work.sum":
		return true
	}
	return strings.HasSuffix("/"+file, "/vendor/modules.txt")
}

// Embeds reports whether a go:embed pattern covers file, given relative to
// the package. A pattern that matches a directory covers all below it.
func Embeds(pattern, file string) bool {
	pattern = strings.TrimPrefix(pattern, "all:")
	for ; file != "." && file != "/"; file = path.Dir(file) {
		if matched, _ := path.Match(pattern, file); matched {
			return true
		}
	}
	return false
}
