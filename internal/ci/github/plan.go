package github

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/classify"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/plaintext"
)

// A Plan is which jobs an event needs.
type Plan struct {
	Change classify.Result
	// Legs is the matrix. Left is the other jobs, with the reason for each.
	Legs []Leg
	Left []LeftOut

	config *config.Config
	tree   *engine.Tree
	base   string
}

// A LeftOut is a job that the change does not need.
type LeftOut struct{ Job, Reason string }

// MakePlan plans for the commit that is checked out.
func MakePlan(ctx context.Context, e *engine.Engine, event Event) (*Plan, error) {
	head, err := e.Repo.Commit(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	p := &Plan{Legs: []Leg{}, tree: e.TreeOf(head)}
	if p.config, err = p.tree.Config(ctx); err != nil {
		return nil, err
	}
	var everything string
	if p.base, everything = event.base(ctx, e.Repo, head); everything != "" {
		p.Change = classify.Unknown(p.config.Classes, everything)
	} else if p.Change, err = p.tree.ChangeSince(ctx, p.base); err != nil {
		p.Change = classify.Unknown(p.config.Classes, "the change could not be listed ("+err.Error()+")")
	}
	required, err := p.tree.Marked(ctx, engine.Request{Tier: checks.CI, Change: &p.Change})
	if err != nil {
		return nil, err
	}
	all, err := legs(p.config, required.Checks)
	for _, leg := range all {
		// The checks of one leg are all required, or none is.
		i := slices.IndexFunc(required.Checks, func(c *engine.CheckOutcome) bool { return c.Name == leg.checks[0] })
		check := required.Checks[i]
		if check.Status == engine.Skipped {
			p.Left = append(p.Left, LeftOut{leg.Job, check.Reason})
		} else {
			p.Legs = append(p.Legs, leg)
		}
	}
	return p, err
}

// Outputs is the text for GITHUB_OUTPUT. It holds no name from the change.
func (p *Plan) Outputs() (string, error) {
	matrix, err := json.Marshal(map[string][]Leg{"include": p.Legs})
	text := fmt.Sprintf("matrix=%s\nrun=%t\n", matrix, len(p.Legs) > 0)
	for _, class := range p.config.Classes.Names() {
		text += fmt.Sprintf("%s=%t\n", class, p.Change.Classes[class])
	}
	return text, err
}

// Summary says in Markdown what runs, what does not, and why.
func (p *Plan) Summary() string {
	var text strings.Builder
	text.WriteString("### Plan\n\n")
	if p.Change.Doubt != "" {
		fmt.Fprintf(&text, "Everything runs, since %s.\n\n", markdown(p.Change.Doubt))
	} else {
		var counts []string
		for _, class := range p.config.Classes.Names() {
			counts = append(counts, fmt.Sprintf("%s %d", markdown(class), len(p.Change.In(class))))
		}
		fmt.Fprintf(&text, "The change has %s: %s.\n\n", plaintext.Count(len(p.Change.Paths), "path"), strings.Join(counts, ", "))
	}
	text.WriteString("| Job | Runs | Checks, or why not |\n|---|---|---|\n")
	for _, leg := range p.Legs {
		fmt.Fprintf(&text, "| %s | yes | %s |\n", markdown(leg.Job), markdown(strings.Join(leg.checks, ", ")))
	}
	for _, left := range p.Left {
		fmt.Fprintf(&text, "| %s | no | %s |\n", markdown(left.Job), markdown(left.Reason))
	}
	if why := whyUnsharded(p.config); why != "" {
		fmt.Fprintf(&text, "\nThe tests are not sharded, since %s.\n", why)
	}
	return text.String()
}
