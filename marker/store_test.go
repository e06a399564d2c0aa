package marker

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/treemark/treemark/internal/cache"
)

func TestMain(m *testing.M) {
	os.Args = slices.Insert(os.Args, 1, "-rapid.seed=1", "-rapid.nofailfile")
	m.Run()
}

func FuzzFact(f *testing.F) {
	f.Add("a b\n\"c\xe9", "")
	f.Add("", `"quoted" value`)
	f.Fuzz(func(t *testing.T, name, value string) {
		store := NewStore(cache.InMemory())
		want := Manifest{{File, name, value}}
		store.Mark(Marker{Tree: "tree", Facts: want})
		if got := store.Markers("tree")[0].Facts; !slices.Equal(got, want) {
			t.Errorf("stored %q, and read %q", want, got)
		}
	})
}

func TestKeysDiffer(t *testing.T) {
	field := rapid.StringMatching("[a \"\n]{0,3}")
	fact := rapid.Custom(func(t *rapid.T) Fact { return Fact{File, field.Draw(t, "name"), field.Draw(t, "value")} })
	manifest := rapid.SliceOfN(fact, 0, 2)
	rapid.Check(t, func(t *rapid.T) {
		a, b := Manifest(manifest.Draw(t, "a")), Manifest(manifest.Draw(t, "b"))
		if slices.Equal(a, b) != (a.Key() == b.Key()) {
			t.Fatalf("%q and %q", a, b)
		}
	})
}

func sample(tree string) Marker {
	checks := []Check{{Name: "vet", Passed: true, Facts: Manifest{{Env, "A", "1"}}}, {Name: "test", Passed: true}}
	return Marker{Tree: tree, Time: time.Unix(1e9, 0), Checks: checks}
}

func TestUnmarkKeepsOtherChecks(t *testing.T) {
	store := NewStore(cache.InMemory())
	store.Mark(sample("tree"))
	store.Unmark("tree", "test")
	want := sample("tree")
	want.Checks[1].Passed = false
	if diff := cmp.Diff([]Marker{want}, store.Markers("tree")); diff != "" {
		t.Error(diff)
	}
}
