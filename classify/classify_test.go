package classify_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/treemark/treemark/classify"
)

func TestMain(m *testing.M) {
	os.Args = slices.Insert(os.Args, 1, "-rapid.seed=1", "-rapid.nofailfile")
	m.Run()
}

func TestPaths(t *testing.T) {
	rules := classify.Rules{
		classify.Docs: classify.DefaultDocs(),
		"web":         {Include: []string{"web/"}, Exclude: []string{"**/*.md"}},
	}
	facts := classify.Facts{
		Embeds:      map[string][]string{".": {"NOTICE.md"}, "cmd": {"help/*.md", "all:pages"}},
		ReadByTests: map[string]bool{"docs/spec.md": true},
		NamedBy:     map[string]string{"docs/cli.md": "cli_test.go"},
	}
	for path, want := range map[string]string{
		"README.md":           "docs",
		"a/b/c.md":            "docs",
		"LICENSE.txt":         "docs",
		"docs/logo.png":       "docs",
		"web/guide.md":        "docs",
		"cmd/help/deep/a.md":  "docs",
		"cmd/NOTICE.md":       "docs",
		"mytestdata/a.md":     "docs",
		"web/app.js":          "code web",
		"website/app.js":      "code",
		"sub/LICENSE":         "code",
		"docs":                "code",
		"docs.go":             "code",
		"LICENSE.go":          "code",
		"docs/example.go":     "code",
		"docs/go.sum":         "code",
		"docs/spec.md":        "code",
		"docs/cli.md":         "code",
		"docs/openapi.yaml":   "code",
		"docs/build.sh":       "code",
		"testdata/a.md":       "code",
		"docs/fixtures/a.md":  "code",
		"NOTICE.md":           "code",
		"cmd/help/a.md":       "code",
		"cmd/pages/deep/a.md": "code",
	} {
		got := classify.Paths([]string{path}, rules, facts).Paths[0]
		if strings.Join(got.Classes, " ") != want {
			t.Errorf("%s is %v (%s), want %s", path, got.Classes, got.Reason, want)
		}
	}
}

// No patterns can make docs of Go code, and a change's classes are those of its parts.
func TestProperties(t *testing.T) {
	path := rapid.StringMatching(`((docs|web|testdata|é b)/){0,2}(a\.md|a\.go|go\.mod|LICENSE|x\ny)`)
	patterns := rapid.SliceOfN(rapid.SampledFrom([]string{"**", "*", "docs/**", "**/*.md", "**/*.go", "web", "!web/**"}), 0, 3)
	rapid.Check(t, func(t *rapid.T) {
		class := func() classify.Class {
			return classify.Class{Include: patterns.Draw(t, "include"), Exclude: patterns.Draw(t, "exclude")}
		}
		rules := classify.Rules{classify.Docs: class(), "web": class()}
		paths := rapid.SliceOf(path).Draw(t, "paths")
		want := map[string]bool{"code": false, "docs": false, "web": false}
		for _, one := range paths {
			classes := classify.Paths([]string{one}, rules, classify.Facts{}).Classes
			mustBeCode := strings.HasSuffix(one, ".go") || strings.HasSuffix(one, "go.mod") || strings.Contains(one, "testdata/")
			if classes["code"] == classes["docs"] || mustBeCode && classes["docs"] {
				t.Fatalf("%q is %v", one, classes)
			}
			for name := range want {
				want[name] = want[name] || classes[name]
			}
		}
		if diff := cmp.Diff(want, classify.Paths(paths, rules, classify.Facts{}).Classes); diff != "" {
			t.Fatal(diff)
		}
	})
}
