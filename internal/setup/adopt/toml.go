package adopt

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/plaintext"
)

func (d *draft) String() string {
	text := "# Treemark's checks. Every Go module also gets fmt, vet, tidy and test.\n"
	if len(d.carry) > 0 {
		text += "\ncarry = " + config.List(d.carry) + " # ignored, but the checks need it\n"
	}
	for _, c := range d.checks {
		text += "\n" + c.String()
	}
	for _, r := range d.rules {
		text += "\n" + r.String()
	}
	return text + `
# Secrets and conflict markers are refused by default. There is also:
# [commit]
# protected = ["main"]
# conventional = true
# changelog = "CHANGELOG.md"
`
}

func (c *check) String() string {
	t := newTable("checks", c.name, c.origin)
	if c.off != "" {
		t.set("enabled", "false # "+c.off)
	}
	t.text("run", c.Run)
	t.text("fix", c.Fix)
	t.text("dir", c.Dir)
	if c.Tier == checks.CI {
		t.text("tier", string(c.Tier))
	}
	t.list("files", c.Files)
	t.list("inputs", c.Inputs)
	t.list("when", c.When)
	t.text("timeout", c.Timeout)
	var variables []string
	for _, name := range slices.Sorted(maps.Keys(c.SetEnv)) {
		variables = append(variables, key(name)+" = "+config.String(c.SetEnv[name]))
	}
	if variables != nil {
		t.set("set_env", "{ "+strings.Join(variables, ", ")+" }")
	}
	return t.String()
}

func (r rule) String() string {
	t := newTable("rules", r.id, r.origin)
	t.list("paths", r.Paths)
	t.text("forbid", r.Forbid)
	t.text("message", r.Message)
	t.text("level", string(r.Level))
	if r.AddedOnly {
		t.set("added_only", "true")
	}
	return t.String()
}

// A table writes one TOML table, leaving out what is empty.
type table struct{ strings.Builder }

func newTable(kind, name, comment string) *table {
	t := &table{}
	fmt.Fprintf(t, "[%s.%s] # %s\n", kind, key(name), comment)
	return t
}

func key(name string) string {
	if regexp.MustCompile(`^[\w-]+$`).MatchString(name) {
		return name
	}
	return config.String(name)
}

func (t *table) set(key, value string) { fmt.Fprintf(t, "%s = %s\n", key, value) }

func (t *table) text(key, value string) {
	switch {
	case value == "":
	case strings.ContainsAny(value, `"\`) && !strings.Contains(value, "'") && plaintext.QuoteIfUnsafe(value) == value:
		t.set(key, "'"+value+"'") // It reads better without the backslashes.
	default:
		t.set(key, config.String(value))
	}
}

func (t *table) list(key string, values []string) {
	if len(values) > 0 {
		t.set(key, config.List(values))
	}
}
