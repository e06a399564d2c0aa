package report

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// selects reads a pattern as go test does, for names that hold no brackets around a slash.
func selects(pattern, name string) bool {
	levels := strings.Split(name, "/")
	for i, part := range strings.Split(pattern, "/") {
		if i < len(levels) && !regexp.MustCompile(part).MatchString(levels[i]) {
			return false
		}
	}
	return true
}

func TestRunPatternSelectsWhatFailed(t *testing.T) {
	name := rapid.StringMatching(`Test[A-Cé]{1,2}(/[a-c.*+?|()\[\]^$\\#]{1,4}){0,2}`)
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfN(name, 1, 14).Draw(t, "names")
		pattern := runPattern(names)
		for _, name := range names {
			if !selects(pattern, name) {
				t.Fatalf("%q leaves out %q", pattern, name)
			}
		}
		if pattern != "" && selects(pattern, "TestAAA") {
			t.Fatalf("%q also selects a test that did not fail", pattern)
		}
	})
}
