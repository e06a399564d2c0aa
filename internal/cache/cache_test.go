package cache

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/spf13/afero"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	os.Args = slices.Insert(os.Args, 1, "-rapid.seed=1", "-rapid.nofailfile")
	m.Run()
}

func TestDamageIsAMiss(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := InMemory()
		c.Write("name", []byte("body"))
		if body, _ := c.Read("name"); string(body) != "body" {
			t.Fatalf("read %q", body)
		}
		content, _ := afero.ReadFile(c.fs, "name")
		at := rapid.IntRange(0, len(content)-1).Draw(t, "at")
		content[at] ^= rapid.ByteRange(1, 255).Draw(t, "bits")
		if rapid.Bool().Draw(t, "truncate") {
			content = content[:at]
		}
		_ = afero.WriteFile(c.fs, "name", content, 0o600)
		if body, ok := c.Read("name"); ok {
			t.Fatalf("read %q", body)
		}
	})
}

func TestMisfiledIsAMiss(t *testing.T) {
	c := InMemory()
	c.Write("a", nil)
	if err := c.fs.Rename("a", "b"); err != nil {
		t.Fatal(err)
	}
	if _, ok := c.Read("b"); ok {
		t.Error("it was read under another name")
	}
}

func TestAnotherVersionIsAMiss(t *testing.T) {
	c := InMemory()
	table := c.Table("t")
	table.Set("key", "value")
	table.Save()
	content, _ := afero.ReadFile(c.fs, table.name)
	_ = afero.WriteFile(c.fs, table.name, bytes.Replace(content, []byte(" "+Version+" "), []byte(" 0 "), 1), 0o600)
	if value, ok := c.Table("t").Get("key"); ok {
		t.Errorf("read %q", value)
	}
}

// failingRename is a disk that fills up at the last moment.
type failingRename struct{ afero.Fs }

func (failingRename) Rename(string, string) error { return fs.ErrPermission }

func TestFailedWriteLeavesNothing(t *testing.T) {
	c := New(failingRename{afero.NewMemMapFs()}, "store")
	c.SetMemo("key", nil)
	if files, _ := c.Usage(); c.TakeErr() == nil || files != 0 {
		t.Errorf("there was no error, or %d files are left", files)
	}
}

func TestPrune(t *testing.T) {
	c := New(afero.NewOsFs(), t.TempDir())
	now := time.Now()
	c.Now = func() time.Time { return now }
	has := func(key string) bool {
		_, ok := c.Memo(key)
		return ok
	}
	c.SetMemo("used", nil)
	c.SetMemo("unused", nil)
	now = now.Add(20 * 24 * time.Hour)
	has("used")
	now = now.Add(20 * 24 * time.Hour)
	if !c.Prune() || c.Prune() {
		t.Error("it should prune once a day")
	}
	if !has("used") || has("unused") {
		t.Error("it should keep just what was read")
	}

	// Past its limit it does not wait for the next day.
	now = time.Now()
	_ = c.fs.Chtimes(c.path(Results+"/pruned"), now, now)
	for i := range 1500 {
		c.SetMemo(fmt.Sprint(i), nil)
	}
	c.prune(100 * block)
	if _, size := c.Usage(); size > 100*block || !has("used") {
		t.Errorf("%d blocks are left, or the most recently used file is gone", size/block)
	}
}

func TestTableKeepsWhatIsUsed(t *testing.T) {
	c := InMemory()
	table := c.Table("t")
	for i := range 2 * tableSlack {
		table.Set(fmt.Sprint(i), "old")
	}
	table.Save()
	table = c.Table("t")
	table.Get("7")
	table.Set("new\nkey", "")
	table.Save()
	table = c.Table("t")
	_, hasNew := table.Get("new\nkey")
	if old, _ := table.Get("7"); old != "old" || !hasNew || len(table.entries) != tableSlack+2 {
		t.Errorf("7 is %q, the new key is there: %t, and there are %d entries", old, hasNew, len(table.entries))
	}
}

func TestTablesMergeTheirChanges(t *testing.T) {
	c := InMemory()
	first := c.Table("t")
	first.Set("withdrawn", "")
	first.Save()
	second := c.Table("t")
	second.Get("withdrawn")
	first.Delete("withdrawn")
	first.Set("first", "")
	first.Save()
	second.Set("second", "")
	second.Save()
	if keys := slices.Sorted(maps.Keys(c.Table("t").entries)); !slices.Equal(keys, []string{"first", "second"}) {
		t.Errorf("the keys are %q", keys)
	}
}
