package adopt

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/builtin"
	"github.com/treemark/treemark/internal/config"
)

// A draft is a first treemark.toml in the making.
type draft struct {
	carry  []string
	checks []*check
	rules  []rule
	commit config.Commit
	// fixOnCommit is [config.Hooks.Fix].
	fixOnCommit bool
}

type check struct {
	name string
	checks.Settings
	// origin says where it came from, and off why it is disabled.
	origin, off string
	// isImported means that its command is a hook's.
	isImported bool
	// runsGoTests means that its command does some of the built-in test's work.
	runsGoTests bool
	// onlyAddedFiles means that its hook never judged a file that was there already.
	onlyAddedFiles bool
}

type rule struct {
	id string
	config.Rule
	origin string
}

// addCheck adds a command under a name that is free. If the draft has it already, it returns that check.
func (d *draft) addCheck(name, origin string, settings checks.Settings) (*check, error) {
	c := &check{name: identifier(name), Settings: settings, origin: origin}
	for _, other := range d.checks {
		if other.absorb(settings) {
			return other, nil
		}
	}
	// Under a built-in check's name, a command would replace that check.
	if builtin.Has(c.name) {
		c.name += "-hook"
	}
	c.name = freeName(c.name, d.hasCheck)
	if err := valid(c.String()); err != nil {
		return nil, err
	}
	d.checks = append(d.checks, c)
	return c, nil
}

// adjust gives a built-in check some settings. It reports false if they are unsound, or it has others already.
func (d *draft) adjust(name, origin string, settings checks.Settings) bool {
	if existing := d.check(name); existing != nil {
		return existing.absorb(settings)
	}
	c := &check{name: name, Settings: settings, origin: origin}
	if valid(c.String()) != nil {
		return false
	}
	d.checks = append(d.checks, c)
	return true
}

// absorb reports whether the check does the same work as other settings. It then runs whenever either would.
func (c *check) absorb(other checks.Settings) bool {
	isSame := c.Run == other.Run && c.Dir == other.Dir && c.Version == other.Version &&
		slices.Equal(c.Files, other.Files) && slices.Equal(c.Flags, other.Flags) && maps.Equal(c.SetEnv, other.SetEnv)
	if !isSame {
		return false
	}
	if other.Tier != checks.CI && c.Tier == checks.CI {
		c.Tier = checks.Verify
		c.Needs = nil // They may be of the later tier.
	}
	if !slices.Equal(c.Inputs, other.Inputs) {
		c.Inputs = nil
		if c.Files != nil {
			c.Inputs = glob.List{"**"}
		}
	}
	return true
}

// runAfter has some checks wait for others, where that cannot make a circle or cross tiers.
func (d *draft) runAfter(names, earlier []string) {
	for _, name := range names {
		c := d.check(name)
		for _, need := range earlier {
			other := d.check(need)
			if other.Tier == c.Tier && slices.Index(d.checks, other) < slices.Index(d.checks, c) && c.Run != "" {
				c.Needs = append(c.Needs, need)
			}
		}
	}
}

// check returns the check with a name, or nil.
func (d *draft) check(name string) *check {
	if i := slices.IndexFunc(d.checks, func(c *check) bool { return c.name == name }); i >= 0 {
		return d.checks[i]
	}
	return nil
}

func (d *draft) hasCheck(name string) bool { return d.check(name) != nil }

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

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
