package config_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/classify"
	"github.com/treemark/treemark/internal/builtin"
	"github.com/treemark/treemark/internal/config"
)

const full = `# Größe, 大小
modules = [".", "./tools/"]
carry = ["web/node_modules"]

[classes.docs]
exclude = ["docs/examples/**"]

[classes.web]
include = ["web/**"]

[checks.test]
flags = ["-race"]

[checks.tidy]
enabled = false

[checks.e2e]
run = """
npm ci
npm run e2e
"""
dir = "web/"
tier = "ci"
when = ["code", "web"]
set_env = { CGO_ENABLED = "0" }
needs = ["vet"]
timeout = "10m"
`

func TestParse(t *testing.T) {
	clean, err := config.Parse(full, builtin.All)
	if err != nil {
		t.Fatal(err)
	}
	got := [][]string{clean.CheckNames(), clean.Modules, clean.Classes["docs"].Include, {clean.Checks["e2e"].Dir, string(clean.Checks["test"].Tier)}}
	want := [][]string{{"fmt", "vet", "rules", "test", "e2e"}, {".", "tools"}, classify.DefaultDocs().Include, {"web", "ci"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	saved, err := config.Parse("\uFEFF"+strings.ReplaceAll(full, "\n", "\r\n"), builtin.All)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]map[string]checks.Settings{clean.Checks}, []map[string]checks.Settings{saved.Checks}, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("a BOM and CRLF changed the checks:\n%s", diff)
	}
}

func TestFaults(t *testing.T) {
	const a = "[checks.a]\nrun = 'true'\n"
	for text, want := range map[string]string{
		"\n[checks.a\n":                  ":2: ",
		"carry =\u00a0[]":                "no-break space",
		"modules = '.'":                  ":1: modules must be a list",
		a + "run = 'again'":              ":3: ",
		a + "input = ['x']":              `:3: unknown key "checks.a.input": use one of `,
		"\n\n[check.a]":                  `:3: unknown key "check.a"`,
		a + "cache = 'no'":               ":3: checks.a.cache must be true or false",
		a + "timeout = 10":               `:3: checks.a.timeout must be a "quoted" string`,
		a + "timeout = '10'":             `:3: checks.a.timeout: "10" is not a duration`,
		a + "inputs = ['a/[b']":          `:3: checks.a.inputs: bad glob "a/[b"`,
		a + "inputs = ['/src']":          `drop the leading "/"`,
		a + "outputs = ['../x']":         "must stay inside the repository",
		a + "dir = '../x'":               ":3: checks.a.dir: ",
		a + "tier = 'fast'":              `:3: checks.a.tier: "fast" is unknown: use one of verify, ci`,
		a + "when = ['web']":             `"web" is unknown: use one of code, docs`,
		a + "env = ['A=1']":              "not the name of a variable",
		a + "tags = ['x']":               ":3: checks.a.tags: a custom check has no use for this key",
		a + "needs = ['test']":           `"test" runs only in ci`,
		a + "needs = ['a']":              "circular needs (a → a)",
		"[checks.a]\ntier = 'ci'":        ":1: checks.a: a custom check needs a command",
		"[checks.a]\nrun = 'echo \"'":    ":2: checks.a.run: not a line for sh",
		"[checks.a]\nrun = '# nothing'":  "it holds no command",
		"[checks.'a b']\nrun = 'true'":   "a name holds only",
		"[checks.vet]\ndir = 'x'":        "the built-in vet has no use for this key",
		"[classes.code]\ninclude = []":   "code is all that docs does not claim",
		"[classes.web]":                  "needs an include list",
		"[hooks]\npre_push = 'skip'":     ":2: hooks.pre_push: ",
		"carry = ['.git']":               "cannot be carried",
		"[github]\nos = ['a b']":         ":2: github.os: ",
		"\xff\xfe[\x00":                  "save it as UTF-8",
		strings.Repeat("#", 1<<20) + "#": "larger than 1 MiB",
		a + "needs = ['b']\n[checks.b]\nrun = 'true'\nneeds = ['a']": ":6: checks.b.needs: circular needs (a → b → a)",
	} {
		_, err := config.Parse(text, builtin.All)
		if _, located := errors.AsType[*config.Error](err); !located || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(full)
	f.Fuzz(func(t *testing.T, text string) {
		_, err := config.Parse(text, builtin.All)
		if fault, located := errors.AsType[*config.Error](err); err != nil && (!located || fault.Line < 1) {
			t.Errorf("the fault %v has no line", err)
		}
	})
}
