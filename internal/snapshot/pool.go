package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/sys"
)

const (
	// idleFor matches Go's build cache, which by then has dropped what made the slot warm.
	idleFor = 5 * 24 * time.Hour
	// spareIdleFor applies to the slots that only simultaneous runs needed.
	spareIdleFor = 24 * time.Hour

	fixSuffix  = "-fix"
	lockSuffix = ".lock"
)

// PoolDir is the directory that holds a repository's snapshots.
func PoolDir(repo *git.Repo) (string, error) {
	p, err := choosePlace(repo)
	if err != nil {
		return "", err
	}
	p.removeIfEmpty()
	return p.pool(repo), nil
}

// takeSlot locks a slot of the repository's pool. Slots with all the ignored
// files are apart, since other runs would remove those.
func takeSlot(repo *git.Repo, allIgnored bool) (dir string, lock *sys.Lock, err error) {
	suffix := ""
	if allIgnored {
		suffix = fixSuffix
	}
	// Another process may remove the pool while it is still empty.
	for range 5 {
		var p place
		if p, err = choosePlace(repo); err != nil {
			return "", nil, err
		}
		if dir, lock, err = lockFreeSlot(p.pool(repo), suffix); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	if err != nil {
		return "", nil, noRoom(err)
	}
	return dir, lock, nil
}

// lockFreeSlot adds a slot when all are busy, and never waits: the run that
// holds a slot may be the one that started this one.
func lockFreeSlot(pool, suffix string) (string, *sys.Lock, error) {
	if err := os.Mkdir(pool, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", nil, err
	}
	for i := 0; ; i++ {
		dir := filepath.Join(pool, strconv.Itoa(i)+suffix)
		lock, err := sys.TryLock(dir + lockSuffix)
		if !errors.Is(err, sys.ErrLocked) {
			_ = os.Chtimes(dir+lockSuffix, time.Now(), time.Now())
			return dir, lock, err
		}
	}
}

// Prune removes the idle snapshots of every repository, also of deleted ones.
func Prune() {
	isIdle := func(slot string, idle time.Duration) bool {
		return idle > idleFor || slot != "0" && idle > spareIdleFor
	}
	for _, p := range everyPlace() {
		for _, pool := range p.pools() {
			_, _ = removeSlots(pool, isIdle)
		}
		p.removeIfEmpty()
	}
}

// Clear removes a repository's snapshots, and returns how many it had to leave
// because a run is using them.
func Clear(repo *git.Repo) (busy int, err error) {
	for _, p := range everyPlace() {
		for _, pool := range p.pools() {
			if pool == p.pool(repo) || filepath.Base(pool) == repo.UniqueName() {
				left, removeErr := removeSlots(pool, func(string, time.Duration) bool { return true })
				busy += left
				err = errors.Join(err, removeErr)
			}
		}
		p.removeIfEmpty()
	}
	return busy, err
}

func everyPlace() []place {
	if former, known := formerPlace(); known {
		return append(places(), former)
	}
	return places()
}

// removeSlots removes nothing but slots, and the pool once it is empty.
func removeSlots(pool string, unwanted func(slot string, idle time.Duration) bool) (busy int, err error) {
	for _, slot := range slotsIn(pool) {
		dir := filepath.Join(pool, slot)
		used, statErr := os.Stat(dir + lockSuffix)
		if statErr == nil && !unwanted(slot, time.Since(used.ModTime())) {
			continue
		}
		lock, lockErr := sys.TryLock(dir + lockSuffix)
		if lockErr != nil {
			busy++
			continue
		}
		forgetDirenv(dir)
		err = errors.Join(err, sys.RemoveAll(dir))
		lock.Remove()
		_ = os.Remove(pool)
	}
	return busy, err
}

// slotsIn names the slots that have a lock file or Treemark's private directory.
func slotsIn(pool string) (slots []string) {
	entries, _ := os.ReadDir(pool)
	for _, entry := range entries {
		slot, isLock := strings.CutSuffix(entry.Name(), lockSuffix)
		_, notNumber := strconv.Atoi(strings.TrimSuffix(slot, fixSuffix))
		isOurs := isLock || sys.Exists(filepath.Join(pool, slot, privateDir))
		if notNumber == nil && isOurs && !slices.Contains(slots, slot) {
			slots = append(slots, slot)
		}
	}
	return slots
}
