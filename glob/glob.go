// Package glob matches slash-separated paths against the lists of patterns
// that treemark.toml holds.
package glob

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A List is a set of doublestar patterns, relative to the repository's root.
// A pattern that starts with "!" excludes what it matches, wherever it stands
// in the list. A pattern that names a directory covers everything below it.
type List []string

// Match reports whether the list covers path.
func (l List) Match(path string) bool { return l.Find(path) != "" }

// Find returns the first pattern that covers path, or "" if there is none or
// the path is excluded. A list of nothing but exclusions starts from "**".
func (l List) Find(path string) string {
	found, includes := "", false
	for _, pattern := range l {
		if excluded, ok := strings.CutPrefix(pattern, "!"); ok {
			if covers(excluded, path) {
				return ""
			}
			continue
		}
		includes = true
		if found == "" && covers(pattern, path) {
			found = pattern
		}
	}
	if !includes && len(l) > 0 {
		return "**"
	}
	return found
}

func covers(pattern, path string) bool {
	pattern = Clean(pattern)
	if pattern == "." {
		return true
	}
	if rest, ok := strings.CutPrefix(path, pattern); ok && strings.HasPrefix(rest, "/") {
		return true
	}
	return doublestar.MatchUnvalidated(pattern, path)
}

// Clean removes the "./" and the final "/" that people write out of habit.
func Clean(pattern string) string {
	if pattern = strings.TrimSuffix(strings.TrimPrefix(pattern, "./"), "/"); pattern == "" {
		return "."
	}
	return pattern
}

// Problem says what is wrong with a pattern, or returns "".
func Problem(pattern string) string {
	pattern = strings.TrimPrefix(pattern, "!")
	switch {
	case pattern == "":
		return "it is empty"
	case strings.HasPrefix(pattern, "/"):
		return `patterns start at the repository's root, so drop the leading "/"`
	case strings.Contains("/"+pattern+"/", "/../"):
		return `it must stay inside the repository, so drop the ".."`
	case !doublestar.ValidatePattern(pattern):
		return "close each [ and {, or escape it with a backslash"
	}
	return ""
}

// MayEnter reports whether the list could cover something below dir.
func (l List) MayEnter(dir string) bool {
	for _, pattern := range l {
		base, _ := doublestar.SplitPattern(Clean(pattern))
		if base == "." && strings.Contains(pattern, "/") && pattern[0] != '!' ||
			strings.HasPrefix(base+"/", dir+"/") || strings.HasPrefix(dir, base+"/") {
			return true
		}
	}
	return false
}

// Exactly reports whether a pattern matches path itself, not a directory above it.
func Exactly(pattern, path string) bool { return doublestar.MatchUnvalidated(Clean(pattern), path) }
