package engine_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/afero"

	"github.com/treemark/treemark/internal/cache"
	"github.com/treemark/treemark/internal/dev/gittest"
	"github.com/treemark/treemark/internal/engine/store"
	"github.com/treemark/treemark/marker"
)

var update = flag.Bool("update", false, "write the golden manifests for a new cache.Version")

const goldenConfig = `[checks.links]
[checks.rules]
[checks.trailing-whitespace]
[checks.whole]
run = "true"
[checks.by-file]
run = "true"
files = ["*.md"]
inputs = ["go.mod"]
env = ["VARIABLE"]
[rules.example]
paths = ["*.md"]
forbid = "never"
message = "No."
`

// TestGoldenManifests fails when what a key holds changes and the store's version
// does not, since an older Treemark's passes could then be misread.
func TestGoldenManifests(t *testing.T) {
	if runtime.GOOS != "linux" || os.Getenv("GIT_DEFAULT_HASH") != "" {
		t.Skip("the manifests are those of Linux and SHA-1")
	}
	golden, err := filepath.Abs("testdata/manifests.txt")
	if err != nil {
		t.Fatal(err)
	}
	heading := "version " + cache.Version + "\n"
	got := heading + manifestsOfExample(t)
	want, _ := os.ReadFile(golden)
	if *update && !strings.HasPrefix(string(want), heading) {
		want = []byte(got)
		if err := os.WriteFile(golden, want, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("keys changed: raise cache.Version, then run this test with -update (-golden +now):\n%s", diff)
	}
}

func manifestsOfExample(t *testing.T) string {
	repo := gittest.Enter(t)
	repo.Write("treemark.toml", goldenConfig)
	repo.Write("README.md", "# Example\n")
	repo.Write("go.mod", "module m\n\ngo 1.22\n")
	repo.Write("lib/lib.go", "package lib\n\nfunc One() int { return 1 }\n")
	repo.Write("app/app_test.go", "package app\n\nimport (\n\t\"testing\"\n\n\t\"m/lib\"\n)\n\nfunc Test(*testing.T) { lib.One() }\n")
	outcome := runCI(t, repo.Dir, nil)
	if !outcome.Passed {
		t.Fatalf("ci failed: %+v", outcome)
	}
	stored := store.New(cache.New(afero.NewOsFs(), filepath.Join(repo.Dir, ".git", "treemark")))
	var text strings.Builder
	for _, check := range outcome.Checks {
		units := []string{""} // This stands for what the files of a check share.
		for _, unit := range check.Units {
			units = append(units, unit.Name)
		}
		for _, unit := range slices.Compact(slices.Sorted(slices.Values(units))) {
			if key := stored.Last(check.Name, unit).PassedKey; key != "" {
				fmt.Fprintln(&text, strings.TrimSpace(check.Name+" "+unit))
				describeManifest(&text, stored, key, "  ")
			}
		}
	}
	return text.String()
}

// describeManifest leaves out the values that differ from machine to machine.
func describeManifest(text *strings.Builder, stored *store.Store, key, indent string) {
	manifest, _ := stored.Manifest(key)
	for _, fact := range manifest {
		isKey := fact.Kind == marker.Part || fact.Kind == marker.Import
		line := fmt.Sprintf("%s%s %q", indent, fact.Kind, fact.Name)
		if fact.Kind.OfTree() && !isKey {
			line += fmt.Sprintf(" %q", fact.Value)
		}
		text.WriteString(line + "\n")
		if isKey {
			describeManifest(text, stored, fact.Value, indent+"  ")
		}
	}
}
