package report

import (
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
		for _, unit := range check.Units {
			if !check.PerFile || unit.Status != engine.Cached {
				fmt.Fprintf(p.out, "  %s  %s: %s\n", plaintext.QuoteIfUnsafe(unit.Name), unit.Status, unit.Reason)
			}
		}
		if check.PerFile && check.Reused > 0 {
			fmt.Fprintf(p.out, "  %s  cached: passed with this content\n", plaintext.Count(check.Reused, "file"))
		}
	}
	p.notes(o)
	fmt.Fprintf(p.out, "%s would run %d of %s on %s\n", o.Tier, o.Count(engine.Pending), plaintext.Count(len(o.Checks), "check"), o.Subject)
}
