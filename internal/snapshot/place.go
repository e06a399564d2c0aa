package snapshot

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/sys"
)

// A place is a directory of Treemark's own that holds the pools of snapshots.
type place string

// places lists where snapshots may be, best first. The shared directories come
// last, because many tools read settings from the directories above them.
func places() (all []place) {
	add := func(base, name string) {
		if filepath.IsAbs(base) {
			// Programs report real paths, and ours must match them.
			all = append(all, place(filepath.Join(sys.RealPath(base), name)))
		}
	}
	cache, _ := os.UserCacheDir()
	add(cache, filepath.Join("treemark", "trees"))
	home, _ := os.UserHomeDir()
	add(home, "treemark-tmp")
	if runtime.GOOS != "windows" {
		add("/var/tmp", "treemark-"+strconv.Itoa(os.Geteuid()))
		add("/tmp", "treemark-"+strconv.Itoa(os.Geteuid()))
	}
	return all
}

// formerPlace is where earlier versions kept their snapshots.
func formerPlace() (_ place, known bool) {
	cache, err := os.UserCacheDir()
	return place(filepath.Join(cache, "treemark", "snapshots")), err == nil
}

// choosePlace prepares the best place that can be used. It has no hidden
// element, since commands that skip hidden paths would skip every file.
func choosePlace(repo *git.Repo) (place, error) {
	// The path of a Unix socket may have 104 bytes, so ours must not be much longer than the user's.
	longest := max(48, len(repo.CommonDir)+16)
	var short, long []place
	for _, p := range places() {
		switch {
		case strings.Contains(filepath.ToSlash(string(p)), "/."):
		case len(p) <= longest:
			short = append(short, p)
		default:
			long = append(long, p)
		}
	}
	var faults []error
	for _, p := range slices.Concat(short, long) {
		err := p.prepare()
		if err == nil {
			return p, nil
		}
		// A full disk is no reason to start again in a worse place.
		if errors.Is(err, syscall.ENOSPC) {
			return "", noRoom(err)
		}
		faults = append(faults, err)
	}
	if len(faults) == 0 {
		faults = append(faults, errors.New("every directory for it is hidden"))
	}
	return "", noRoom(faults[0])
}

func noRoom(cause error) error {
	return fmt.Errorf("no room for a snapshot (%w): make the directory writable, free some space, or %s",
		cause, sys.MoveCacheAdvice())
}

// labels is the files that keep git and backup programs out of a place.
func labels() map[string]string {
	return map[string]string{
		".gitignore": "*\n",
		"CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n" +
			"# Treemark runs checks in these copies. They can be deleted whenever it is not running.\n",
	}
}

func (p place) prepare() error {
	if err := os.MkdirAll(string(p), 0o700); err != nil {
		return err
	}
	if err := sys.RequirePrivate(string(p)); err != nil {
		return err
	}
	for name, text := range labels() {
		if file := filepath.Join(string(p), name); !sys.Exists(file) {
			if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}

// pools lists the pools in a place, and none if it is not this user's alone.
func (p place) pools() (dirs []string) {
	if sys.RequirePrivate(string(p)) != nil {
		return nil
	}
	entries, _ := os.ReadDir(string(p))
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, filepath.Join(string(p), entry.Name()))
		}
	}
	return dirs
}

// pool is where a repository's snapshots are. Should two repositories get the same one, they can share it.
func (p place) pool(repo *git.Repo) string {
	name := repo.UniqueName()
	return filepath.Join(string(p), name[len(name)-6:])
}

// removeIfEmpty removes a place that holds nothing but its labels.
func (p place) removeIfEmpty() {
	if sys.RequirePrivate(string(p)) != nil {
		return
	}
	entries, _ := os.ReadDir(string(p))
	if slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return labels()[entry.Name()] == "" }) {
		return
	}
	for _, entry := range entries {
		_ = os.Remove(filepath.Join(string(p), entry.Name()))
	}
	_ = os.Remove(string(p))
}
