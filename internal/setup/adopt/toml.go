package adopt

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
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
	if d.fixOnCommit {
		text += "\n[hooks]\nfix = true # a commit takes in what the fixes change\n"
	}
	for _, c := range d.checks {
		text += c.String()
	}
	for _, r := range d.rules {
		text += "\n" + r.String()
	}
	text += d.commitTable()
	for _, c := range d.checks {
		text += c.oldTable()
	}
	return text
}

func (d *draft) commitTable() string {
	if !d.commit.Conventional && len(d.commit.Protected)+len(d.commit.Exclude) == 0 {
		return `
# Secrets and conflict markers are refused by default. There is also:
# [commit]
# protected = ["main"]
# conventional = true
# changelog = "CHANGELOG.md"
`
	}
	t := &table{}
	t.WriteString("\n[commit] # secrets and conflict markers are refused by default\n")
	t.list("exclude", d.commit.Exclude)
	t.list("protected", d.commit.Protected)
	t.flag("conventional", d.commit.Conventional)
	return t.String()
}

// String returns the check's table after a blank line, or "" for a Go check that is as it would be without one.
func (c *check) String() string {
	t := newTable("checks", c.name, c.origin)
	header := t.Len()
	if c.off != "" {
		t.set("enabled", "false # "+c.off)
	}
	t.text("run", c.Run)
	t.text("fix", c.Fix)
	t.text("dir", c.Dir)
	t.text("version", c.Version)
	t.list("flags", c.Flags)
	switch isLate := c.name == "test" || c.name == "tidy"; {
	case c.name == "fmt", c.name == "vet":
	case isLate == (c.Tier == checks.Verify) && c.Tier != "":
		t.text("tier", string(c.Tier))
	}
	t.list("files", c.Files)
	t.list("inputs", c.Inputs)
	t.list("needs", c.Needs)
	t.text("timeout", c.Timeout)
	if !c.Cacheable() {
		t.set("cache", "false # its verdict depends on more than the tree")
	}
	var variables []string
	for _, name := range sortedKeys(c.SetEnv) {
		variables = append(variables, key(name)+" = "+config.String(c.SetEnv[name]))
	}
	if variables != nil {
		t.set("set_env", "{ "+strings.Join(variables, ", ")+" }")
	}
	t.list("hard_breaks", c.HardBreaks)
	t.flag("only_lf", c.OnlyLF)
	if c.MaxKB != 0 {
		t.set("max_kb", strconv.Itoa(c.MaxKB))
	}
	t.flag("multiple_documents", c.MultipleDocuments)
	t.flag("syntax_only", c.SyntaxOnly)
	if t.Len() == header && slices.Contains([]string{"fmt", "vet", "tidy", "test"}, c.name) {
		return ""
	}
	return "\n" + t.String()
}

func (c *check) oldTable() string {
	if len(c.Old) == 0 {
		return ""
	}
	t := newTable("checks."+c.name, "old", "excused as they are, by git object id")
	for _, path := range sortedKeys(c.Old) {
		t.set(config.String(path), config.String(c.Old[path]))
	}
	return "\n" + t.String()
}

func (r rule) String() string {
	t := newTable("rules", r.id, r.origin)
	t.list("paths", r.Paths)
	t.text("forbid", r.Forbid)
	t.text("message", r.Message)
	t.text("level", string(r.Level))
	t.flag("added_only", r.AddedOnly)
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
	case strings.Contains(value, "\n") && !strings.Contains(value, "'''") && plaintext.StripControl(value) == value:
		t.set(key, "'''\n"+value+"\n'''")
	case strings.ContainsAny(value, `"\`) && !strings.Contains(value, "'") && plaintext.QuoteIfUnsafe(value) == value:
		t.set(key, "'"+value+"'") // It reads better without the backslashes.
	default:
		t.set(key, config.String(value))
	}
}

func (t *table) flag(key string, isSet bool) {
	if isSet {
		t.set(key, "true")
	}
}

func (t *table) list(key string, values []string) {
	if len(values) > 0 {
		t.set(key, config.List(values))
	}
}
