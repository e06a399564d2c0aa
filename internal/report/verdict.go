package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/plaintext"
)

// Verdict returns the closing lines: whether it passed, and last what to do next.
func (p *Printer) Verdict(o *engine.Outcome) string {
	took := Duration(o.Seconds)
	what := string(o.Tier)
	onlyTests := strings.HasPrefix(o.Rerun, "treemark test")
	if onlyTests {
		what = "tests"
	}
	switch skipped := o.Count(engine.Skipped); {
	case len(o.Checks) == 0:
		return fmt.Sprintf("Nothing to verify in %s: it has no Go module, and no check for %s.\n", o.Subject, o.Tier)
	case o.Passed && len(o.Skipped) > 0:
		return fmt.Sprintf("%s for %s in %s, with %s skipped: that earns no marker for %s\n",
			p.paint(yellow, "passed"), o.Subject, took, strings.Join(o.Skipped, ", "), o.Tier)
	case o.Passed && skipped > 0 && !onlyTests:
		return fmt.Sprintf("%s for %s in %s, with %s skipped\n",
			p.paint(green, "passed"), o.Subject, took, plaintext.Count(skipped, "check"))
	case o.Passed:
		return fmt.Sprintf("%s for %s%s in %s\n", p.paint(green, what+" passed"), o.Subject, Where(o.Remote), took)
	}
	names := ": " + strings.Join(o.NotPassed(), ", ")
	if onlyTests && names == ": "+TestCheck {
		names = ""
	}
	return fmt.Sprintf("\n%s for %s%s\n%s", p.paint(red, what+" failed"), o.Subject, names, p.next(o))
}

// next returns the commands that rerun and fix the failures, or if there is none the one to run again.
func (p *Printer) next(o *engine.Outcome) string {
	isStaged := strings.HasSuffix(o.Rerun, " --staged")
	again, _, isCommit := strings.Cut(o.Rerun, " --commit ")
	var lines []string
	if rerun := p.rerunTests(o); rerun != "" {
		lines = append(lines, fmt.Sprintf("To rerun what failed: %s\n", p.paint(bold, rerun)))
	}
	needsAdding := len(lines) > 0
	for _, check := range o.Checks {
		for _, failure := range check.Failures {
			remedy := failure.Remedy
			if isStaged && remedy == checks.FixCommand {
				remedy += " --staged"
			} else {
				needsAdding = true
			}
			if remedy == "" {
				continue
			}
			if line := fmt.Sprintf("To fix %s: %s\n", check.Name, p.command(remedy)); !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	if len(lines) == 0 {
		lines = append(lines, fmt.Sprintf("Correct that, then run: %s\n", p.command(again)))
	}
	switch {
	case isCommit:
		lines = slices.Insert(lines, 0, "What is committed is what counts, so correct it on that branch and commit.\n")
	case isStaged && needsAdding:
		lines = slices.Insert(lines, 0, "What is staged is what counts, so `git add` the fix.\n")
	}
	return strings.Join(lines, "")
}

func (p *Printer) command(command string) string { return p.paint(bold, p.Commands.Spell(command)) }
