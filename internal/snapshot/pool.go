package snapshot

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/sys"
)

const (
	// idleFor matches Go's build cache, which by then has dropped what made the slot warm.
	idleFor = 5 * 24 * time.Hour
	// spareIdleFor applies to the slots that only simultaneous runs needed.
	spareIdleFor = 24 * time.Hour
)

// PoolDir is the directory that holds a repository's snapshots.
func PoolDir(repo *git.Repo) (string, error) {
	pools, err := sys.CacheDir("snapshots")
	if err == nil {
		// Programs report real paths, and ours must match them.
		pools, err = filepath.EvalSymlinks(pools)
	}
	return filepath.Join(pools, repo.UniqueName()), err
}

// takeSlot locks the first free slot. It adds one when all are busy, and never
// waits: the run that holds a slot may be the one that started this one.
// Slots with all the ignored files are apart, since other runs would remove those.
func takeSlot(repo *git.Repo, allIgnored bool) (dir string, lock *sys.Lock, err error) {
	pool, err := PoolDir(repo)
	if err != nil {
		return "", nil, err
	}
	for i := 0; ; i++ {
		dir = filepath.Join(pool, strconv.Itoa(i))
		if allIgnored {
			dir += "-fix"
		}
		if err = os.MkdirAll(pool, 0o700); err == nil {
			lock, err = sys.TryLock(dir + ".lock")
		}
		if errors.Is(err, sys.ErrLocked) {
			continue
		}
		if err != nil {
			return "", nil, fmt.Errorf("no room for a snapshot (%w): make the directory writable, or set XDG_CACHE_HOME", err)
		}
		_ = os.Chtimes(dir+".lock", time.Now(), time.Now())
		return dir, lock, nil
	}
}

// Prune removes the idle snapshots of every repository, also of deleted ones.
func Prune() {
	pools, err := sys.CacheDir("snapshots")
	if err != nil {
		return
	}
	entries, _ := os.ReadDir(pools)
	for _, pool := range entries {
		_, _ = removeSlots(filepath.Join(pools, pool.Name()), func(slot string, idle time.Duration) bool {
			return idle > idleFor || slot != "0" && idle > spareIdleFor
		})
	}
}

// Clear removes a repository's snapshots, and returns how many it had to leave
// because a run is using them.
func Clear(repo *git.Repo) (busy int, err error) {
	pool, err := PoolDir(repo)
	if err != nil {
		return 0, err
	}
	return removeSlots(pool, func(string, time.Duration) bool { return true })
}

// removeSlots leaves the empty lock files: removing one could let two
// processes each lock a file of that name.
func removeSlots(pool string, unwanted func(slot string, idle time.Duration) bool) (busy int, err error) {
	entries, _ := os.ReadDir(pool)
	for _, entry := range entries {
		dir := filepath.Join(pool, entry.Name())
		if !entry.IsDir() {
			continue
		}
		if used, err := os.Stat(dir + ".lock"); err == nil && !unwanted(entry.Name(), time.Since(used.ModTime())) {
			continue
		}
		lock, lockErr := sys.TryLock(dir + ".lock")
		if lockErr != nil {
			busy++
			continue
		}
		err = errors.Join(err, sys.RemoveAll(dir))
		lock.Unlock()
	}
	return busy, err
}
