package report

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/marker"
)

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitCounts struct {
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
	Time     string `xml:"time,attr"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
	Flaky   *junitMessage `xml:"flakyFailure"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func junitTime(seconds float64) string { return fmt.Sprintf("%.3f", seconds) }

// WriteJUnit writes an outcome to a file as JUnit XML. Each unit with tests is
// a suite, cached or not, and a last suite has a case for each check.
func WriteJUnit(file string, o *engine.Outcome) error {
	report := junitReport{}
	report.Time = junitTime(o.Seconds)
	whole := junitSuite{Name: "checks"}
	whole.Time = report.Time
	for _, check := range o.Checks {
		if check.Unnamed {
			continue
		}
		testFailed := false
		for _, unit := range check.Units {
			if len(unit.Tests) > 0 {
				suite := unitSuite(check, unit)
				testFailed = testFailed || suite.Failures > 0
				report.add(suite)
			}
		}
		// A failed test already says that its check failed.
		if !testFailed || outputOutsideTests(check) != "" {
			whole.Cases = append(whole.Cases, checkCase(check))
		}
	}
	whole.count()
	report.add(whole)
	text, err := xml.MarshalIndent(report, "", "  ")
	if err == nil {
		err = os.MkdirAll(filepath.Dir(file), 0o777)
	}
	if err == nil {
		err = os.WriteFile(file, []byte(xml.Header+string(text)+"\n"), 0o666)
	}
	if err != nil {
		return fmt.Errorf("cannot write the JUnit report (%w): give --junit a file that can be written", err)
	}
	return nil
}

func (r *junitReport) add(suite junitSuite) {
	r.Suites = append(r.Suites, suite)
	r.Tests += suite.Tests
	r.Failures += suite.Failures
	r.Errors += suite.Errors
	r.Skipped += suite.Skipped
}

func (s *junitSuite) count() {
	s.Tests = len(s.Cases)
	for _, c := range s.Cases {
		switch {
		case c.Failure != nil:
			s.Failures++
		case c.Error != nil:
			s.Errors++
		case c.Skipped != nil:
			s.Skipped++
		}
	}
}

func unitSuite(check *engine.CheckOutcome, unit engine.UnitOutcome) junitSuite {
	var output string
	for _, failure := range check.Failures {
		if failure.Unit == unit.Name {
			output += failure.Output
		}
	}
	suite := junitSuite{Name: unit.Name}
	var seconds float64
	for _, test := range unit.Tests {
		c := junitCase{Class: unit.Name, Name: test.Name, Time: junitTime(test.Seconds)}
		switch test.Status {
		case marker.TestFailed, marker.TestUnfinished:
			c.Failure = &junitMessage{Message: string(test.Status), Text: outputOfTest(output, test.Name)}
		case marker.TestSkipped:
			c.Skipped = &junitMessage{Message: "skipped"}
		case marker.TestFlaky:
			c.Flaky = &junitMessage{Message: "passed only when retried"}
		}
		if !strings.Contains(test.Name, "/") {
			seconds += test.Seconds
		}
		suite.Cases = append(suite.Cases, c)
	}
	suite.Time = junitTime(seconds)
	suite.count()
	return suite
}

// outputOfTest returns the lines from a test's "--- FAIL" up to the next test that
// is not its subtest. If there are none, it returns all that its package printed.
func outputOfTest(output, name string) string {
	var own strings.Builder
	inside := false
	for line := range strings.Lines(output) {
		if heading, ok := strings.CutPrefix(strings.TrimSpace(line), "--- "); ok {
			if words := strings.Fields(heading); len(words) > 1 && strings.HasSuffix(words[0], ":") {
				inside = words[1] == name || strings.HasPrefix(words[1], name+"/")
			}
		}
		if inside {
			own.WriteString(line)
		}
	}
	if own.Len() == 0 {
		return output
	}
	return own.String()
}

// outputOutsideTests returns those of a check's failures that no failed test accounts for.
func outputOutsideTests(check *engine.CheckOutcome) string {
	failed := testsOf([]*engine.CheckOutcome{check}, marker.TestFailed, marker.TestUnfinished)
	var output strings.Builder
	for _, failure := range check.Failures {
		if !slices.ContainsFunc(failed, func(test unitTest) bool { return test.unit == failure.Unit }) {
			output.WriteString(failure.Output)
		}
	}
	return output.String()
}

func checkCase(check *engine.CheckOutcome) junitCase {
	c := junitCase{Class: "checks", Name: check.Name, Time: junitTime(check.Seconds)}
	switch check.Status {
	case engine.Failed:
		c.Failure = &junitMessage{Message: "failed", Text: outputOutsideTests(check)}
	case engine.Broken:
		c.Error = &junitMessage{Message: check.Reason}
	case engine.Stopped, engine.Pending:
		c.Error = &junitMessage{Message: "it was stopped before it ended"}
	case engine.Skipped:
		c.Skipped = &junitMessage{Message: check.Reason}
	}
	return c
}
