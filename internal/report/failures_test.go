package report

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/treemark/treemark/internal/engine"
)

// However much fails, the report stays short, shows each check's first line, and says if it left anything out.
func TestFailuresAreBounded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var out strings.Builder
		printer := New(&out, io.Discard)
		printer.MaxLines = UsualLines
		outcome := &engine.Outcome{}
		total := 0
		for i := range rapid.IntRange(1, 4).Draw(t, "checks") {
			check := &engine.CheckOutcome{Name: fmt.Sprint("check", i), Status: engine.Failed}
			for _, lines := range rapid.SliceOfN(rapid.IntRange(1, 200), 1, 30).Draw(t, "lines") {
				failure := engine.Failure{Output: strings.Repeat("finding of "+check.Name+"\n", lines)}
				check.Failures = append(check.Failures, failure)
				printer.Found(check.Name, failure)
				total += lines
			}
			outcome.Checks = append(outcome.Checks, check)
		}
		printer.Outcome(outcome)
		shown := strings.Count(out.String(), "finding of ")
		if shown > total || shown > UsualLines+leastLines*len(outcome.Checks) {
			t.Fatalf("it shows %d lines of %d", shown, total)
		}
		if saysCut := strings.Contains(out.String(), "treemark log"); saysCut != (shown < total) {
			t.Fatalf("it shows %d lines of %d, and mentions the log: %t", shown, total, saysCut)
		}
		for _, check := range outcome.Checks {
			if !strings.Contains(out.String(), "finding of "+check.Name) {
				t.Fatalf("it shows nothing of %s", check.Name)
			}
		}
	})
}

func TestCrashIsNotLeftOut(t *testing.T) {
	var out strings.Builder
	printer := New(&out, io.Discard)
	printer.MaxLines = UsualLines
	filler := strings.Repeat("filler\n", 200)
	printer.Found("test", engine.Failure{Output: filler + "panic: the cause\n" + filler})
	if !strings.Contains(out.String(), "panic: the cause") {
		t.Errorf("the crash is missing from:\n%s", &out)
	}
}

func TestPlanGroupsEqualReasons(t *testing.T) {
	check := &engine.CheckOutcome{Name: "test", Unit: "package", Total: 118, Status: engine.Pending}
	for i := range 117 {
		unit := engine.UnitOutcome{Name: fmt.Sprint("p", i), Status: engine.Pending, Reason: "new"}
		check.Units = append(check.Units, unit)
	}
	check.Units = append(check.Units, engine.UnitOutcome{Name: "odd", Status: engine.Pending, Reason: "a.go changed"})
	var out strings.Builder
	New(&out, io.Discard).Plan(&engine.Outcome{Checks: []*engine.CheckOutcome{check}})
	const want = "test\n  117 packages  runs: new (p0, p1, p2, p3, p4, and 112 more)\n  odd  runs: a.go changed\n"
	if !strings.HasPrefix(out.String(), want) {
		t.Errorf("got\n%s\nwant\n%s", &out, want)
	}
}
