package snapshot

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/sys"
)

// maxObjectCopy is the size from which a file of objects is hard-linked where it can be,
// as by `git clone --local`. The others are copied, so that no write here reaches the user's.
const maxObjectCopy = 64 << 20

// A mirror is a snapshot's own set of the user's objects. Git is content to
// borrow them through objects/info/alternates, but libraries such as go-git are not.
type mirror struct {
	dir string
	// source is the user's objects, and scratch is those that last only for this run.
	source, scratch string
	// record has the stamps of the directories that were up to date when it was written.
	record string
}

func (c *checkout) mirror(scratch string) mirror {
	record := c.repo.IndexFile + ".objects"
	return mirror{dir: c.repo.ObjectDir(), source: c.source.ObjectDir(), scratch: scratch, record: record}
}

// update looks only into the directories that have changed on either side.
func (m mirror) update() error {
	text, _ := os.ReadFile(m.record)
	current := git.SplitLines(string(text))
	recorded, _ := sys.ChangeTime(m.record)
	_ = os.Remove(m.record)

	temporary := objectDirs(m.scratch)
	names := slices.Compact(slices.Sorted(slices.Values(append(objectDirs(m.source), temporary...))))
	if err := makeDir(m.dir); err != nil {
		return err
	}
	err := removeEntries(m.dir, func(entry os.DirEntry) bool {
		return !entry.IsDir() || !slices.Contains(names, entry.Name())
	})
	if err != nil {
		return err
	}
	var stamps []string
	for _, name := range names {
		stamp := m.stamp(name)
		isTemporary := slices.Contains(temporary, name)
		if isTemporary || name == "pack" || !slices.Contains(current, stamp) {
			if err := m.updateDir(name, recorded); err != nil {
				return err
			}
			stamp = m.stamp(name)
		}
		if !isTemporary && !changedRecently(filepath.Join(m.source, name)) {
			stamps = append(stamps, stamp)
		}
	}
	return os.WriteFile(m.record, []byte(git.Terminate(stamps, "\n")), 0o600)
}

// stamp is the same for as long as no file comes or goes in a directory or its mirror.
func (m mirror) stamp(name string) string {
	original, _ := sys.ChangeTime(filepath.Join(m.source, name))
	duplicate, _ := sys.ChangeTime(filepath.Join(m.dir, name))
	return fmt.Sprintf("%s %d %d", name, original.UnixNano(), duplicate.UnixNano())
}

// updateDir keeps the files that are still wanted and have not changed since a time, and adds the rest.
func (m mirror) updateDir(name string, since time.Time) error {
	dir := filepath.Join(m.dir, name)
	missing := map[string]string{}
	for _, store := range []string{m.scratch, m.source} {
		entries, _ := os.ReadDir(filepath.Join(store, name))
		for _, entry := range entries {
			if holdsObjects(name, entry.Name()) {
				missing[entry.Name()] = filepath.Join(store, name, entry.Name())
			}
		}
	}
	err := removeEntries(dir, func(entry os.DirEntry) bool {
		changed, err := sys.ChangeTime(filepath.Join(dir, entry.Name()))
		if err != nil || changed.After(since) || missing[entry.Name()] == "" {
			return true
		}
		delete(missing, entry.Name())
		return false
	})
	if err != nil {
		return err
	}
	for file, original := range missing {
		bringObjects(original, filepath.Join(dir, file))
	}
	return nil
}

// addScratch adds an object that was written during the run.
func (m mirror) addScratch(id string) {
	if file := filepath.Join(m.dir, id[:2], id[2:]); !sys.Exists(file) {
		bringObjects(filepath.Join(m.scratch, id[:2], id[2:]), file)
	}
}

// bringObjects does what it can, since git may be repacking. Git finds the rest through the alternates.
func bringObjects(from, to string) {
	_ = os.Mkdir(filepath.Dir(to), 0o777)
	if info, err := os.Stat(from); err == nil && info.Size() >= maxObjectCopy && os.Link(from, to) == nil {
		return
	}
	if err := sys.CopyContent(from, to); err != nil {
		_ = os.Remove(to)
	}
}

// objectDirs names the directories of a store that hold objects.
func objectDirs(store string) (names []string) {
	entries, _ := os.ReadDir(store)
	for _, entry := range entries {
		if len(entry.Name()) == 2 || entry.Name() == "pack" {
			names = append(names, entry.Name())
		}
	}
	return names
}

// holdsObjects is false of the files that git is still writing, and of those that merely speed it up.
func holdsObjects(dir, name string) bool {
	isOfPack := slices.Contains([]string{".pack", ".idx", ".promisor"}, filepath.Ext(name))
	return git.IsID(dir+name) || isOfPack && !strings.HasPrefix(name, ".")
}
