package report

import (
	"cmp"
	"fmt"

	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/plaintext"
)

// Plan prints what would run and why. Files that have passed are only counted.
func (p *Printer) Plan(o *engine.Outcome) {
	p.Close()
	for _, check := range o.Checks {
		if len(check.Units) == 0 || check.Total == 1 && check.Units[0].Name == check.Name {
			status := check.Status
			if status == engine.Passed {
				status = engine.Skipped
			}
			fmt.Fprintf(p.out, "%s  %s: %s\n", p.paint(bold, check.Name), status, check.Reason)
			continue
		}
		fmt.Fprintln(p.out, p.paint(bold, check.Name))
		p.plannedUnits(check)
		if check.PerFile && check.Reused > 0 {
			fmt.Fprintf(p.out, "  %s  cached: passed with this content\n", plaintext.Count(check.Reused, "file"))
		}
	}
	p.notes(o)
	total := plaintext.Count(len(o.Checks), "check")
	fmt.Fprintf(p.out, "%s would run %d of %s on %s\n", o.Tier, o.Count(engine.Pending), total, o.Subject)
}

// maxRepeats is how many units may each have a line that says the same.
const maxRepeats = 8

// plannedUnits gives each unit a line, but one line to many that share a reason.
func (p *Printer) plannedUnits(check *engine.CheckOutcome) {
	why := func(unit engine.UnitOutcome) string { return string(unit.Status) + ": " + unit.Reason }
	sharing := map[string][]string{}
	for _, unit := range check.Units {
		sharing[why(unit)] = append(sharing[why(unit)], unit.Name)
	}
	for _, unit := range check.Units {
		names := sharing[why(unit)]
		switch {
		case check.PerFile && unit.Status == engine.Cached:
		case len(names) <= maxRepeats:
			fmt.Fprintf(p.out, "  %s  %s\n", plaintext.QuoteIfUnsafe(unit.Name), why(unit))
		case unit.Name == names[0]:
			count := plaintext.Count(len(names), cmp.Or(check.Unit, "unit"))
			fmt.Fprintf(p.out, "  %s  %s (%s)\n", count, why(unit), plaintext.List(names))
		}
	}
}
