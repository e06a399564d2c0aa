package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/marker"
)

const (
	// TestCheck is the check that `treemark test` runs.
	TestCheck = "test"
	// maxListed bounds a list of tests, and the names in a command.
	maxListed = 10
)

// A unitTest is a test with the unit that it is in.
type unitTest struct {
	marker.Test
	unit string
}

// testsOf returns the tests of some checks that have one of some statuses.
func testsOf(checks []*engine.CheckOutcome, statuses ...marker.TestStatus) (tests []unitTest) {
	for _, check := range checks {
		for _, unit := range check.Units {
			for _, test := range unit.Tests {
				if slices.Contains(statuses, test.Status) {
					tests = append(tests, unitTest{test, unit.Name})
				}
			}
		}
	}
	return tests
}

// innermost leaves out each test that has one of the others as a subtest.
func innermost(tests []unitTest) []unitTest {
	type place struct{ unit, name string }
	outer := map[place]bool{}
	for _, test := range tests {
		for i, r := range test.Name {
			if r == '/' {
				outer[place{test.unit, test.Name[:i]}] = true
			}
		}
	}
	return slices.DeleteFunc(tests, func(test unitTest) bool { return outer[place{test.unit, test.Name}] })
}

// testCounts says, as in "412 tests, 3 skipped", how a check's tests ended. Subtests count, as they do in gotestsum.
func testCounts(check *engine.CheckOutcome) string {
	counts := map[marker.TestStatus]int{}
	total := 0
	for _, unit := range check.Units {
		for _, test := range unit.Tests {
			counts[test.Status]++
			total++
		}
	}
	if total == 0 {
		return ""
	}
	text := plaintext.Count(total, "test")
	notable := []marker.TestStatus{marker.TestFailed, marker.TestUnfinished, marker.TestFlaky, marker.TestSkipped}
	for _, status := range notable {
		if counts[status] > 0 {
			text += fmt.Sprintf(", %d %s", counts[status], status)
		}
	}
	return text
}

// PackagePath writes a relative directory as the go command wants it.
func PackagePath(dir string) string {
	dir = filepath.ToSlash(dir)
	if first, _, _ := strings.Cut(dir, "/"); first == "." || first == ".." {
		return dir
	}
	return "./" + dir
}

// where writes a unit as seen from where the user stands.
func (p *Printer) where(unit string) string {
	if e := p.Commands.Engine; e != nil {
		return PackagePath(e.FromUser(unit))
	}
	return PackagePath(plaintext.QuoteIfUnsafe(unit))
}

// list prints the first few tests under a heading, each with what more says of it.
func (p *Printer) list(heading string, tests []unitTest, more func(unitTest) string) {
	if len(tests) == 0 {
		return
	}
	fmt.Fprintf(p.out, "\n%s\n", heading)
	limit := maxListed
	if p.MaxLines > 0 && p.MaxLines < UsualLines {
		limit /= 2
	}
	shown := tests[:min(len(tests), limit)]
	width := 0
	for _, test := range shown {
		width = max(width, len(p.where(test.unit)))
	}
	for _, test := range shown {
		line := fmt.Sprintf("  %-*s  %s%s", width, p.where(test.unit), plaintext.QuoteIfUnsafe(test.Name), more(test))
		fmt.Fprintln(p.out, strings.TrimRight(line, " "))
	}
	if len(tests) > len(shown) {
		fmt.Fprintf(p.out, "  and %d more\n", len(tests)-len(shown))
	}
}

// Slowest lists the top-level tests that took longest, cached ones included.
func (p *Printer) Slowest(o *engine.Outcome) {
	tests := testsOf(o.Checks, marker.TestPassed, marker.TestFailed, marker.TestFlaky)
	tests = slices.DeleteFunc(tests, func(test unitTest) bool { return strings.Contains(test.Name, "/") })
	slices.SortStableFunc(tests, func(a, b unitTest) int { return cmp.Compare(b.Seconds, a.Seconds) })
	took := func(test unitTest) string { return "  " + p.paint(dim, Duration(test.Seconds)) }
	p.list(p.paint(bold, "Slowest tests:"), tests[:min(len(tests), maxListed)], took)
}

func (p *Printer) flakyTests(o *engine.Outcome) {
	tests := innermost(testsOf(o.Checks, marker.TestFlaky))
	p.list(p.paint(yellow, "Flaky tests, which passed only when retried:"), tests, func(unitTest) string { return "" })
}

func (p *Printer) failedTests(o *engine.Outcome) {
	p.list(p.paint(red, "Failed tests:"), failedTests(o), func(test unitTest) string {
		switch {
		case test.Name == "":
			return p.paint(dim, "(the package as a whole)")
		case test.Status == marker.TestUnfinished:
			return p.paint(dim, " (did not finish)")
		}
		return ""
	})
}

// failedTests lists what failed in the Go tests. A package that failed outside
// any test, as when it does not build, is there as a test with no name.
func failedTests(o *engine.Outcome) []unitTest {
	var failed []unitTest
	for _, check := range o.Checks {
		if check.Name != TestCheck || check.Unit != "package" {
			continue
		}
		failed = testsOf([]*engine.CheckOutcome{check}, marker.TestFailed, marker.TestUnfinished)
		for _, unit := range check.Units {
			named := slices.ContainsFunc(failed, func(test unitTest) bool { return test.unit == unit.Name })
			if unit.Status == engine.Failed && !named {
				failed = append(failed, unitTest{unit: unit.Name})
			}
		}
	}
	return innermost(failed)
}

// rerunTests returns the command that runs the failed tests again, or "" if none failed.
func (p *Printer) rerunTests(o *engine.Outcome) string {
	failed := failedTests(o)
	if len(failed) == 0 {
		return ""
	}
	var packages, names []string
	for _, test := range failed {
		packages = append(packages, p.where(test.unit))
		names = append(names, test.Name)
	}
	slices.Sort(packages)
	packages = slices.Compact(packages)
	if len(packages) > maxListed {
		return p.Commands.Test(nil, "", p.TestFlags) // The packages that passed do not run again.
	}
	return p.Commands.Test(packages, runPattern(names), p.TestFlags)
}

// runPattern returns the -run pattern for one test, or for the top-level tests
// of a few. It returns "" if it takes their whole packages to run them.
func runPattern(names []string) string {
	if slices.Contains(names, "") {
		return ""
	}
	if len(names) == 1 {
		levels := strings.Split(names[0], "/")
		for i, level := range levels {
			levels[i] = "^" + regexp.QuoteMeta(level) + "$"
		}
		return strings.Join(levels, "/")
	}
	var tops []string
	for _, name := range names {
		top, _, _ := strings.Cut(name, "/")
		tops = append(tops, regexp.QuoteMeta(top))
	}
	slices.Sort(tops)
	switch tops = slices.Compact(tops); {
	case len(tops) > maxListed:
		return ""
	case len(tops) == 1:
		return "^" + tops[0] + "$"
	}
	return "^(" + strings.Join(tops, "|") + ")$"
}
