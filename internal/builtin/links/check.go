package links

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/marker"
)

// New returns the links check.
func New() checks.Check {
	return checks.Check{
		Name: "links", Doc: "Relative links and anchors in Markdown lead somewhere.",
		Unit: checks.FileUnit, Keys: []string{"files"}, Optional: true, ReadOnly: true, NoSnapshot: true,
		Plan: plan,
	}
}

// plan keys each document by its content and by how many of its links are
// broken in this tree. Finding that out is a few lookups for a document whose
// content has been parsed before, and no cheaper key would notice a deleted
// target or a renamed heading.
func plan(ctx context.Context, in *checks.Input) (*checks.Plan, error) {
	listing := in.Tree.Listing()
	documents := Documents(listing, in.Settings.Files)
	broken, err := FindBroken(ctx, in.Tree, listing, documents, in.Tree.Table(TableName))
	if err != nil {
		return nil, err
	}
	p := &checks.Plan{Units: checks.FileUnits(in.Tree, documents, in.Shared), Shared: in.Shared}
	if in.Settings.Files != nil && len(documents) == 0 {
		p.Warnings = []string{"the files of links match no Markdown file: correct them"}
	}
	for _, unit := range p.Units {
		count := strconv.Itoa(len(broken[unit.Name]))
		unit.Inputs = append(unit.Inputs, marker.Fact{Kind: marker.Files, Name: "broken links", Value: count})
	}
	p.Run = func(_ context.Context, _ checks.Exec, units []*checks.Unit, report checks.Reporter) error {
		reportBroken(broken, units, report)
		return nil
	}
	return p, nil
}

func reportBroken(broken map[string][]Broken, units []*checks.Unit, report checks.Reporter) {
	var failed []*checks.Unit
	var output strings.Builder
	for _, unit := range units {
		if len(broken[unit.Name]) == 0 {
			checks.PassAll(report, unit)
			continue
		}
		failed = append(failed, unit)
		for _, link := range broken[unit.Name] {
			fmt.Fprintf(&output, "%s:%d: %s\n", plaintext.QuoteIfUnsafe(unit.Name), link.Line, link.Problem)
		}
	}
	if len(failed) > 0 {
		report.Fail(checks.Failure{Units: failed, Output: output.String()})
	}
}
