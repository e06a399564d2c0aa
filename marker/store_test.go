package marker

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/afero"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	os.Args = slices.Insert(os.Args, 1, "-rapid.seed=1", "-rapid.nofailfile")
	m.Run()
}

func FuzzFact(f *testing.F) {
	f.Add("a b\n\"c\xe9", "")
	f.Add("", `"quoted" value`)
	f.Fuzz(func(t *testing.T, name, value string) {
		store, want := NewStore(afero.NewMemMapFs(), ""), Manifest{{File, name, value}}
		store.KeepManifest(want.Key(), want)
		if got, _ := store.Manifest(want.Key()); !slices.Equal(got, want) {
			t.Errorf("stored %q, and read %q", want, got)
		}
	})
}

func TestKeysDiffer(t *testing.T) {
	field := rapid.StringMatching("[a \"\n]{0,3}")
	manifest := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Fact { return Fact{File, field.Draw(t, "name"), field.Draw(t, "value")} }), 0, 2)
	rapid.Check(t, func(t *rapid.T) {
		a, b := Manifest(manifest.Draw(t, "a")), Manifest(manifest.Draw(t, "b"))
		if slices.Equal(a, b) != (a.Key() == b.Key()) {
			t.Fatalf("%q and %q", a, b)
		}
	})
}

func sample(tree string) Marker {
	return Marker{Tree: tree, Time: time.Unix(1e9, 0), Checks: []Check{{Name: "vet", Passed: true, Facts: Manifest{{Env, "A", "1"}}}, {Name: "test", Passed: true}}}
}

func TestDamageIsAMiss(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		store, m := NewStore(afero.NewMemMapFs(), "store"), sample("tree")
		store.Mark(m)
		if diff := cmp.Diff([]Marker{m}, store.Markers("tree")); diff != "" {
			t.Fatal(diff)
		}
		content, _ := afero.ReadFile(store.fs, store.path(m.name()))
		at := rapid.IntRange(0, len(content)-1).Draw(t, "at")
		if content[at] ^= rapid.ByteRange(1, 255).Draw(t, "bits"); rapid.Bool().Draw(t, "truncate") {
			content = content[:at]
		}
		_ = afero.WriteFile(store.fs, store.path(m.name()), content, 0o600)
		if markers := store.Markers("tree"); markers != nil {
			t.Fatalf("read %v", markers)
		}
	})
}

func TestMisfiledIsAMiss(t *testing.T) {
	store := NewStore(afero.NewMemMapFs(), "store")
	store.AddPass(Hash("a"), Pass{})
	if err := store.fs.Rename(store.path(keyed(Hash("a"), ".pass")), store.path(keyed(Hash("b"), ".pass"))); err != nil {
		t.Fatal(err)
	}
	if passes := store.Passes(Hash("b")); passes != nil {
		t.Errorf("read %v", passes)
	}
}

func TestUnmarkKeepsOtherChecks(t *testing.T) {
	store := NewStore(afero.NewMemMapFs(), "store")
	store.Mark(sample("tree"))
	store.Unmark("tree", "test")
	want := sample("tree")
	want.Checks[1].Passed = false
	if diff := cmp.Diff([]Marker{want}, store.Markers("tree")); diff != "" {
		t.Error(diff)
	}
}

// failingRename is a disk that fills up at the last moment.
type failingRename struct{ afero.Fs }

func (failingRename) Rename(string, string) error { return fs.ErrPermission }

func TestFailedWriteLeavesNothing(t *testing.T) {
	store := NewStore(failingRename{afero.NewMemMapFs()}, "store")
	store.Mark(sample("tree"))
	if files, _ := store.Usage(); store.Err() == nil || files != 0 {
		t.Errorf("the error is %v, and %d files are left", store.Err(), files)
	}
}

func TestPrune(t *testing.T) {
	store, now := NewStore(afero.NewOsFs(), t.TempDir()), time.Now()
	store.Now = func() time.Time { return now }
	store.Mark(sample("used"))
	store.Mark(sample("unused"))
	now = now.Add(20 * 24 * time.Hour)
	store.Markers("used")
	now = now.Add(20 * 24 * time.Hour)
	if !store.Prune() || store.Prune() {
		t.Error("it should prune once a day")
	}
	if store.Markers("used") == nil || store.Markers("unused") != nil {
		t.Error("it should keep just the marker that was read")
	}

	// Past its limit it does not wait for the next day.
	now = time.Now()
	_ = store.fs.Chtimes(store.path(ResultsDir+"/pruned"), now, now)
	for i := range 1500 {
		store.AddPass(Hash(fmt.Sprint(i)), Pass{})
	}
	store.prune(100 * block)
	if _, size := store.Usage(); size > 100*block || store.Markers("used") == nil {
		t.Errorf("%d blocks are left, and the most recently used marker is %v", size/block, store.Markers("used"))
	}
}

func TestTableKeepsWhatIsUsed(t *testing.T) {
	store := NewStore(afero.NewMemMapFs(), "store")
	table := store.Table("t")
	for i := range 2 * tableSlack {
		table.Set(fmt.Sprint(i), "old")
	}
	table.Save()
	table = store.Table("t")
	table.Get("7")
	table.Set("new\nkey", "")
	table.Save()
	table = store.Table("t")
	_, hasNew := table.Get("new\nkey")
	if old, _ := table.Get("7"); old != "old" || !hasNew || len(table.entries) != tableSlack+2 {
		t.Errorf("7 is %q, the new key is there: %t, and there are %d entries", old, hasNew, len(table.entries))
	}
}
