package adopt

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/builtin"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/shell"
)

// A draft is a first treemark.toml in the making.
type draft struct {
	carry  []string
	checks []*check
	rules  []rule
}

type check struct {
	name string
	checks.Settings
	// origin says where it came from, and off why it is disabled.
	origin, off string
}

type rule struct {
	id string
	config.Rule
	origin string
}

// addCheck adds a command under a name that is free, unless the draft has it already.
func (d *draft) addCheck(name, origin string, settings checks.Settings) error {
	c := &check{name: identifier(name), Settings: settings, origin: origin}
	if slices.ContainsFunc(d.checks, func(other *check) bool {
		return other.Run == c.Run && other.Dir == c.Dir && slices.Equal(other.Files, c.Files) && maps.Equal(other.SetEnv, c.SetEnv)
	}) {
		return nil
	}
	// Under a built-in check's name, a command would replace that check.
	if builtin.Has(c.name) {
		c.name += "-hook"
	}
	c.name = freeName(c.name, d.hasCheck)
	if err := valid(c.String()); err != nil {
		return err
	}
	d.checks = append(d.checks, c)
	return nil
}

func (d *draft) hasCheck(name string) bool {
	return slices.ContainsFunc(d.checks, func(c *check) bool { return c.name == name })
}

func (d *draft) addRule(id, origin string, settings config.Rule) error {
	r := rule{id: freeName(identifier(id), d.hasRule), Rule: settings, origin: origin}
	if err := valid(r.String()); err != nil {
		return err
	}
	d.rules = append(d.rules, r)
	return nil
}

func (d *draft) hasRule(id string) bool {
	return slices.ContainsFunc(d.rules, func(r rule) bool { return r.id == id })
}

// valid keeps one odd import from spoiling the whole file.
func valid(table string) error {
	_, err := config.Parse(table, builtin.All)
	if fault, ok := errors.AsType[*config.Error](err); ok {
		return errors.New(fault.Message)
	}
	return err
}

func identifier(name string) string {
	name = regexp.MustCompile(`[^\pL\pM\p{Nd}_]+`).ReplaceAllString(name, "-")
	return cmp.Or(strings.Trim(name, "-"), "hook")
}

func freeName(name string, taken func(string) bool) string {
	free := name
	for n := 2; taken(free); n++ {
		free = fmt.Sprintf("%s-%d", name, n)
	}
	return free
}

// runs reports whether some check's command mentions a program.
func (d *draft) runs(program string) bool {
	return slices.ContainsFunc(d.checks, func(c *check) bool { return strings.Contains(c.Run, program) })
}

// disableMissingTools gives each command what it needs in a snapshot, and turns off those
// whose program is missing, which would refuse every commit.
func (p *project) disableMissingTools(d *draft) error {
	for _, c := range d.checks {
		if c.Run == "" {
			continue
		}
		line, err := shell.Parse(c.Run)
		if err != nil {
			return err
		}
		for _, program := range line.Uses().Programs {
			if _, err := p.Machine().LookPath(program); err != nil && !strings.Contains(program, "/") && c.off == "" {
				c.off = plaintext.QuoteIfUnsafe(program) + " is not installed"
			}
		}
		if regexp.MustCompile(`\b(npm|npx|yarn|pnpm|bunx?|node|node_modules)\b`).MatchString(c.Run) {
			for _, dir := range []string{".", cmp.Or(c.Dir, ".")} {
				modules := glob.Escape(path.Join(dir, "node_modules"))
				if p.has(path.Join(dir, "package.json")) && !p.has(modules) && !slices.Contains(d.carry, modules) {
					d.carry = append(d.carry, modules)
				}
			}
		}
	}
	for _, c := range d.checks {
		if c.off != "" {
			p.note(fmt.Sprintf("the check %s is off, since %s: see to that, then delete its line enabled = false", c.name, c.off))
		}
	}
	return nil
}
