package report

import (
	"fmt"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/engine"
)

// Fixes prints what became of each file, and the fixes that failed. The printer's Commands must have an engine.
func (p *Printer) Fixes(o *engine.FixOutcome, staged bool) {
	p.Close()
	fromUser := p.Commands.Engine.FromUser
	for _, path := range o.Replaced {
		fmt.Fprintf(p.out, "%s    %s\n", p.paint(green, "fixed"), fromUser(path))
	}
	why := p.Commands.Within("which is not the file that was fixed: if you were editing it, run `treemark fix` again")
	if staged {
		why = "whose unstaged edits conflict with the fix"
	}
	for _, path := range o.Skipped {
		fmt.Fprintf(p.out, "%s     %s, %s\n", p.paint(yellow, "kept"), fromUser(path), why)
	}
	if staged && len(o.Skipped) > 0 {
		fmt.Fprintf(p.out, "Nothing was changed. Run %s, and choose what to stage with `git add -p`.\n",
			p.command(checks.FixCommand))
	}
	p.Checks(o.Failed)
}
