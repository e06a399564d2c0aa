package snapshot

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/sys"
)

// Git is content to borrow objects through objects/info/alternates, but
// libraries such as go-git are not. So each of the user's object files is also
// linked in. Whatever a check deletes there is only a link.

// mirrorObjects brings the links up to date in each directory that has changed on either side.
func (c *checkout) mirrorObjects(scratch string) error {
	ours, theirs := c.repo.ObjectDir(), c.source.ObjectDir()
	record := c.repo.IndexFile + ".objects"
	text, _ := os.ReadFile(record)
	_ = os.Remove(record)
	current := git.SplitLines(string(text))
	stamp := func(name string) string {
		original, _ := sys.ChangeTime(filepath.Join(theirs, name))
		mirror, _ := sys.ChangeTime(filepath.Join(ours, name))
		return fmt.Sprintf("%s %d %d", name, original.UnixNano(), mirror.UnixNano())
	}
	if err := makeDir(ours); err != nil {
		return err
	}
	kept := map[string]bool{}
	err := removeEntries(ours, func(entry os.DirEntry) bool {
		kept[entry.Name()] = slices.Contains(current, stamp(entry.Name()))
		return !kept[entry.Name()]
	})
	if err != nil {
		return err
	}
	temporary := objectDirs(scratch)
	var stamps []string
	for _, name := range objectDirs(theirs) {
		if !kept[name] {
			linkObjects(theirs, ours, name)
		}
		if !changedRecently(filepath.Join(theirs, name)) && !slices.Contains(temporary, name) {
			stamps = append(stamps, stamp(name))
		}
	}
	for _, name := range temporary {
		linkObjects(scratch, ours, name)
	}
	return os.WriteFile(record, []byte(git.Terminate(stamps, "\n")), 0o600)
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

// linkObjects does what it can. Git finds the rest through the alternates.
func linkObjects(from, to, dir string) {
	entries, _ := os.ReadDir(filepath.Join(from, dir))
	_ = os.Mkdir(filepath.Join(to, dir), 0o777)
	for _, entry := range entries {
		name := entry.Name()
		isObject := git.IsID(dir+name) || strings.HasSuffix(name, ".pack") || strings.HasSuffix(name, ".idx") ||
			strings.HasSuffix(name, ".promisor")
		if !isObject || name[0] == '.' {
			continue
		}
		original, link := filepath.Join(from, dir, name), filepath.Join(to, dir, name)
		if err := os.Link(original, link); err != nil && !errors.Is(err, os.ErrExist) {
			_ = os.Symlink(original, link) // It is on another file system.
		}
	}
}
