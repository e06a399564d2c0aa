package checks

import (
	"context"
	"fmt"
	"strings"

	"github.com/treemark/treemark/internal/links"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/marker"
)

// planLinks keys each document by its content and by which of its links are
// broken in this tree. Finding that out is a few lookups for a document whose
// content has been parsed before, and no cheaper key would notice a deleted
// target or a renamed heading.
func planLinks(ctx context.Context, s *Source, c Check) (*Work, error) {
	inputs, warnings := s.declaredInputs(c)
	basis, err := s.basis(ctx, c, inputs...)
	if err != nil {
		return nil, err
	}
	documents := links.Documents(s.Listing, c.Files)
	if c.Files != nil && len(documents) == 0 {
		warnings = append(warnings, "the files of links match no Markdown file: correct them")
	}
	broken, err := links.Check(ctx, s.Repo, s.Listing, documents, s.Store)
	if err != nil {
		return nil, err
	}
	work := &Work{Units: s.fileUnits(documents, basis), Basis: basis, PerFile: true, Warnings: warnings}
	for _, unit := range work.Units {
		unit.Inputs = append(unit.Inputs, marker.Fact{Kind: marker.Files, Name: "broken links", Value: fmt.Sprint(len(broken[unit.Name]))})
	}
	work.Run = func(_ context.Context, r *Runner, units []*Unit) error {
		var failed []*Unit
		var output strings.Builder
		for _, unit := range units {
			if len(broken[unit.Name]) == 0 {
				r.pass(unit)
				continue
			}
			failed = append(failed, unit)
			for _, link := range broken[unit.Name] {
				fmt.Fprintf(&output, "%s:%d: %s\n", shell.Plain(unit.Name), link.Line, link.Problem)
			}
		}
		if len(failed) > 0 {
			r.fail(Failure{Units: failed, Output: output.String()})
		}
		return nil
	}
	return work, nil
}
