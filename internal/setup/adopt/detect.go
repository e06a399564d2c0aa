package adopt

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/builtin/links"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/policy/conventions"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/internal/sys"
)

// detectLinters adds the linters for what the repository holds, unless an imported hook runs them.
func (p *project) detectLinters(ctx context.Context, d *draft) error {
	scripts := glob.List{"**/*.{sh,bash}"}
	for _, foreign := range []string{"vendor", "node_modules", "testdata"} {
		if len(p.matching(glob.List{"**/" + foreign + "/**/*.{sh,bash}"})) > 0 {
			scripts = append(scripts, "!**/"+foreign+"/**")
		}
	}
	if files := p.matching(scripts); len(files) > 0 && !p.runs(d, "shellcheck") {
		c := &check{name: "shellcheck", origin: "for the shell scripts", Settings: checks.Settings{Files: scripts}}
		// A script's findings depend on the settings, and on the scripts that it sources.
		c.Inputs = glob.List{scripts[0], "**/{.,}shellcheckrc"}
		p.strictestPassing(ctx, d, c, files, "shellcheck", "shellcheck --severity=warning", "shellcheck --severity=error")
	}
	if files := p.matching(glob.List{".github/workflows/*.{yml,yaml}"}); len(files) > 0 && !p.runs(d, "actionlint") {
		// Not by file: a workflow is judged with those that it calls.
		c := &check{name: "actionlint", origin: "for the workflows"}
		c.Inputs = glob.List{".github", "**/action.{yml,yaml}"}
		p.strictestPassing(ctx, d, c, nil, "actionlint", "actionlint -shellcheck= -pyflakes=")
	}
	return nil
}

func (p *project) matching(patterns glob.List) (files []string) {
	for _, entry := range p.listing.Files {
		if entry.Mode.Regular() && patterns.Match(entry.Path) {
			files = append(files, entry.Path)
		}
	}
	return files
}

// strictestPassing adds a linter with the first, and strictest, of its commands that
// passes today. Checks judge the whole tree, so one that fails on old code would
// refuse the very commit that adopts it. The linters that it tries only read.
func (p *project) strictestPassing(ctx context.Context, d *draft, c *check, files []string, commands ...string) {
	c.name = freeName(c.name, d.hasCheck)
	c.Run = commands[0]
	d.checks = append(d.checks, c)
	program, err := p.Machine().LookPath(strings.Fields(c.Run)[0])
	if err != nil {
		return // disableMissingTools says so.
	}
	batches := [][]string{nil}
	if files != nil {
		batches = sys.Batches(files, p.Machine().Env())
	}
	for _, command := range commands {
		fails := func(batch []string) bool {
			args := strings.Fields(command)[1:]
			for _, file := range batch {
				args = append(args, shell.Operand(file))
			}
			return !p.passes(ctx, ".", program, args...)
		}
		if !slices.ContainsFunc(batches, fails) {
			c.Run = command
			return
		}
	}
	c.off = "it has findings today"
}

func (p *project) passes(ctx context.Context, dir, program string, args ...string) bool {
	cmd := sys.Command(ctx, program, args...)
	cmd.Dir, cmd.Env = filepath.Join(p.Repo.Root, dir), p.Machine().Env()
	return sys.Run(cmd) == nil
}

// fewDocuments is how many documents with broken links a short file can name.
const fewDocuments = 8

func (p *project) fitLinks(ctx context.Context, d *draft) error {
	documents := links.Documents(p.listing, nil)
	if len(documents) == 0 {
		return nil
	}
	broken, err := links.FindBroken(ctx, p.Objects(), p.listing, documents, p.Cache.Table(links.TableName))
	if err != nil {
		return err
	}
	c := &check{name: "links", origin: "relative links and anchors in Markdown"}
	d.checks = append(d.checks, c)
	failing := slices.Sorted(maps.Keys(broken))
	if len(failing) == 0 {
		return nil
	}
	// A documentation site has rules of its own for links, so its whole directory goes.
	for depth := 4; depth > 0 && (c.Files == nil || len(c.Files) > fewDocuments); depth-- {
		c.Files = nil
		for _, file := range failing {
			pattern := "!" + glob.Escape(file)
			if parts := strings.Split(file, "/"); len(failing) > fewDocuments && len(parts) > depth {
				pattern = "!" + glob.Escape(path.Join(parts[:depth]...)) + "/**"
			}
			c.Files = append(c.Files, pattern)
		}
		c.Files = slices.Compact(c.Files)
	}
	first := broken[failing[0]][0]
	p.note(fmt.Sprintf("the check links leaves out %s with broken links: mend them, then delete its line files. "+
		"The first is %s:%d: %s",
		plaintext.Count(len(failing), "file"), plaintext.QuoteIfUnsafe(failing[0]), first.Line, first.Problem))
	return nil
}

// fitRules turns on the rule against debugging leftovers where its languages are
// used. A rule that the tree breaks today is kept to added lines.
func (p *project) fitRules(ctx context.Context, d *draft) error {
	compile := func(r rule) conventions.Set {
		alone := config.Conventions{Rules: map[string]config.Rule{r.id: r.Rule}}
		return conventions.Compile(&config.Config{Conventions: alone}, config.WholeFiles)
	}
	if len(compile(rule{id: config.DebugLeftovers}).Files(p.listing)) > 0 && !d.hasRule(config.DebugLeftovers) {
		const origin = "console.log, debugger, pdb, breakpoint() and dbg!"
		d.rules = append(d.rules, rule{id: config.DebugLeftovers, origin: origin})
	}
	for i := range d.rules {
		r := &d.rules[i]
		set := compile(*r)
		verdicts, err := set.CheckFiles(ctx, p.Objects(), set.Files(p.listing))
		if err != nil {
			return err
		}
		r.AddedOnly = slices.ContainsFunc(verdicts, func(v conventions.Verdict) bool { return len(v.Violations) > 0 })
		if r.AddedOnly && r.Forbid == "" {
			r.Level = config.Warn // Nobody asked for this rule, and what it finds may well be meant.
		}
	}
	return nil
}
