//go:build unix

package snapshot_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/treemark/treemark/internal/snapshot"
	"github.com/treemark/treemark/internal/sys"
)

func TestThePlaceIsVisibleAndPrivate(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("XDG_CACHE_HOME chooses the cache only on Linux")
	}
	f := newFixture(t)
	inHome := filepath.Join(f.home, "treemark-tmp")
	cache := filepath.Join(filepath.Dir(f.home), "c")
	for _, c := range []struct{ cache, want string }{
		{filepath.Join(f.home, ".cache"), inHome},
		{cache, filepath.Join(cache, "treemark", "trees")},
		{filepath.Join(cache, strings.Repeat("long", 20)), inHome},
	} {
		t.Setenv("XDG_CACHE_HOME", c.cache)
		f.check(os.MkdirAll(c.want, 0o777))
		s := f.take()
		s.Release()
		info, err := os.Stat(c.want)
		if f.check(err); !sys.Within(c.want, s.Dir) || info.Mode().Perm() != 0o700 {
			t.Errorf("with the cache in %s, the snapshot is %s, and %s has mode %v", c.cache, s.Dir, c.want, info.Mode())
		}
	}
}

func TestALinkIsNoPlace(t *testing.T) {
	f := newFixture(t)
	cache := filepath.Join(filepath.Dir(f.home), "c")
	t.Setenv("XDG_CACHE_HOME", cache)
	f.sh(f.home, "mkdir -p ../c/treemark elsewhere; ln -s \"$HOME/elsewhere\" ../c/treemark/trees")
	s := f.take()
	s.Release()
	if got := f.sh(f.home, "ls -A elsewhere"); got != "" {
		t.Errorf("the link was followed, and its target holds %q", got)
	}
}

func TestClearLeavesOnlyWhatIsBusyOrTheUsers(t *testing.T) {
	f := newFixture(t)
	repo := f.open()
	cache, err := os.UserCacheDir()
	f.check(err)
	former := filepath.Join(cache, "treemark", "snapshots", repo.UniqueName())
	f.check(os.MkdirAll(filepath.Join(former, "0", ".treemark"), 0o700))
	work := filepath.Join(cache, "treemark", "worktrees", repo.UniqueName(), "0")
	f.check(os.MkdirAll(work, 0o700))

	first, second := f.take(), f.take()
	second.Release()
	busy, err := snapshot.Clear(repo)
	if f.check(err); busy != 1 || !sys.Exists(first.Dir) || sys.Exists(second.Dir) {
		t.Fatalf("Clear left %d busy, of %s and %s", busy, first.Dir, second.Dir)
	}
	first.Release()
	_, err = snapshot.Clear(repo)
	f.check(err)
	if got := f.sh(f.home, "find . -name treemark-tmp -o -name trees -o -name snapshots"); got != "" {
		t.Errorf("Clear left %s", got)
	}
	if !sys.Exists(work) {
		t.Error("Clear removed a worktree")
	}
}

func TestPruneRemovesOnlyIdleSlots(t *testing.T) {
	f := newFixture(t)
	first, second := f.take(), f.take()
	first.Release()
	second.Release()
	pool, err := snapshot.PoolDir(f.open())
	f.check(err)
	f.sh(pool, "mkdir -p ../notes/2020; touch -t 202001010000 1.lock ../notes/2020")
	snapshot.Prune()
	if got := f.sh(pool, "ls . ../notes"); got != ".:\n0\n0.lock\n\n../notes:\n2020" {
		t.Errorf("Prune left %q", got)
	}
}
