package sys

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"
)

// CacheDir returns the named directory under Treemark's part of the user's
// cache directory, creating it if needed.
func CacheDir(name string) (string, error) {
	base, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no cache directory (%w): %s", err, MoveCacheAdvice())
	}
	dir := filepath.Join(base, "treemark", name)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	// Some CI systems keep the cache inside the checkout, where git must not see it.
	err = os.MkdirAll(dir, 0o700)
	if err == nil {
		err = os.WriteFile(filepath.Join(base, "treemark", ".gitignore"), []byte("*\n"), 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("cannot create %s: make it writable, or %s", dir, MoveCacheAdvice())
	}
	return dir, nil
}

// MoveCacheAdvice says how to choose the cache directory on this system.
func MoveCacheAdvice() string {
	variable := "XDG_CACHE_HOME"
	switch runtime.GOOS {
	case "windows":
		variable = "LocalAppData"
	case "darwin":
		variable = "HOME"
	}
	return "set " + variable + " to a writable directory"
}

// DataDir returns the real path of the named directory under Treemark's part of
// the user's data directory, which no cleaner empties. It creates it if needed.
func DataDir(name string) (string, error) {
	base, err := dataHome()
	if err != nil {
		return "", fmt.Errorf("no data directory (%w): set HOME or XDG_DATA_HOME", err)
	}
	dir := filepath.Join(base, "treemark", name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", fmt.Errorf("cannot create %s: make it writable, or set XDG_DATA_HOME to a directory that is", dir)
	}
	return filepath.EvalSymlinks(dir)
}

func dataHome() (string, error) {
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		return os.UserConfigDir()
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share"), err
}

// TempDir creates a directory for the caller to remove. One that a killed
// process leaves behind is removed by [PruneTemp].
func TempDir() (string, error) {
	parent, err := CacheDir("tmp")
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return "", fmt.Errorf("%w: make the directory writable, free some space, or %s", err, MoveCacheAdvice())
	}
	return dir, nil
}

// PruneTemp removes temporary directories older than any run could be.
func PruneTemp() { PruneCache("tmp", 24*time.Hour) }

// PruneCache removes the entries of a [CacheDir] that have not changed for so long.
func PruneCache(name string, age time.Duration) {
	parent, err := CacheDir(name)
	if err != nil {
		return
	}
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > age {
			_ = RemoveAll(filepath.Join(parent, entry.Name()))
		}
	}
}

// RemoveAll is os.RemoveAll, also for directories that were made read-only.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// CopyInto copies a file with its permissions and modification time, or a
// symbolic link as a link, to a name under root. It replaces whatever is there.
func CopyInto(root *os.Root, name, from string) error {
	if target, err := os.Readlink(from); err == nil {
		return LinkInto(root, name, target)
	}
	if err := makeRoom(root, name); err != nil {
		return err
	}
	return copyContent(root, name, from)
}

// LinkInto makes a name under root a symbolic link. It replaces whatever is there.
func LinkInto(root *os.Root, name, target string) error {
	if err := makeRoom(root, name); err != nil {
		return err
	}
	return root.Symlink(target, name)
}

func makeRoom(root *os.Root, name string) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	return root.RemoveAll(name)
}

// CopyContent copies what can be read at from, with its permissions and
// modification time, to a new file.
func CopyContent(from, to string) error {
	root, err := os.OpenRoot(filepath.Dir(to))
	if err != nil {
		return err
	}
	defer root.Close()
	return copyContent(root, filepath.Base(to), from)
}

func copyContent(root *os.Root, name, from string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	if err := Create(root, name, source, info.Mode().Perm()); err != nil {
		return err
	}
	return root.Chtimes(name, time.Time{}, info.ModTime())
}

// Create writes a new file under root.
func Create(root *os.Root, name string, content io.Reader, mode fs.FileMode) error {
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
