package sys

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// CacheDir returns the named directory under Treemark's part of the user's
// cache directory, creating it if needed.
func CacheDir(name string) (string, error) {
	base, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no cache directory (%w): set HOME or XDG_CACHE_HOME", err)
	}
	dir := filepath.Join(base, "treemark", name)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	// Some CI systems keep the cache inside the checkout, where git must not see it.
	err = errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(base, "treemark", ".gitignore"), []byte("*\n"), 0o600))
	if err != nil {
		return "", fmt.Errorf("cannot create %s: make it writable, or set XDG_CACHE_HOME to a directory that is", dir)
	}
	return dir, nil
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
		return "", fmt.Errorf("%w: make the directory writable, free some space, or set XDG_CACHE_HOME", err)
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

// CopyFile copies a file with its permissions and modification time, or a
// symbolic link as a link. It replaces whatever is at the destination.
func CopyFile(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o777), os.RemoveAll(to)); err != nil {
		return err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	}
	return CopyContent(from, to)
}

// CopyContent copies what can be read at from, with its permissions and
// modification time, to a new file.
func CopyContent(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close(), os.Chtimes(to, time.Time{}, info.ModTime()))
}
