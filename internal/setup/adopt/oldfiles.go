package adopt

import (
	"context"
	"fmt"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/builtin/hygiene"
	"github.com/treemark/treemark/internal/plaintext"
)

const (
	// maxOldFiles is how many files one check may excuse. Every hook reads treemark.toml.
	maxOldFiles = 500
	// oldIDDigits is enough that no edit of a file keeps the start of its id.
	oldIDDigits = 12
)

// excuseOldFiles lists the files that break a built-in file check today. As with
// the hook that it replaces, each must be put right when it is next changed.
func (p *project) excuseOldFiles(ctx context.Context, d *draft) error {
	survey := hygiene.NewSurvey(p.Objects(), p.listing, func(name string) checks.Table { return p.Cache.Table(name) })
	for _, c := range d.checks {
		findings, err := survey.Findings(ctx, c.name, c.Settings)
		if err != nil {
			return err
		}
		count := plaintext.Count(len(findings), "file")
		if len(findings) > maxOldFiles {
			c.off = "it refuses " + count + " today"
			continue
		}
		if len(findings) == 0 {
			continue
		}
		c.Old = map[string]string{}
		for _, finding := range findings {
			c.Old[finding.File.Path] = finding.File.ID[:oldIDDigits]
			if c.onlyAddedFiles {
				c.Old[finding.File.Path] = hygiene.AnyContent
			}
		}
		p.note(fmt.Sprintf("the check %s excuses %s that it would refuse today, under [checks.%[1]s.old]", c.name, count))
	}
	return nil
}
