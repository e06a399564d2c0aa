package cache

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/afero"
)

const (
	// touchAfter is how stale a file's time may be before a read renews it.
	touchAfter = 24 * time.Hour
	// unusedFor outlasts a holiday, and most branches.
	unusedFor = 30 * 24 * time.Hour
	// maxBytes holds about 130,000 results, each with its manifest.
	maxBytes = 1 << 30
	// block is the least that a file takes up on disk.
	block = 4 << 10
)

type storedFile struct {
	path string
	size int64
	used time.Time
}

func (c *Cache) list(dirs ...string) (files []storedFile, total int64) {
	for _, dir := range dirs {
		_ = afero.Walk(c.fs, c.path(dir), func(path string, info fs.FileInfo, err error) error {
			if err == nil && !info.IsDir() {
				size := (info.Size()/block + 1) * block
				files = append(files, storedFile{path, size, info.ModTime()})
				total += size
			}
			return nil
		})
	}
	return files, total
}

// Usage returns how many files the cache holds and about how much disk they take.
func (c *Cache) Usage() (files int, bytes int64) {
	all, total := c.list(Markers, Local, Results)
	return len(all), total
}

// Prune removes what has long been unused, then the least recently used until
// the cache is well under its limit. It acts once a day, or when a sample
// shows the cache to be full, and reports whether it did.
func (c *Cache) Prune() bool { return c.prune(maxBytes) }

func (c *Cache) prune(limit int64) bool {
	const stamp = Results + "/pruned"
	if c.readOnly {
		return false
	}
	if info, err := c.fs.Stat(c.path(stamp)); err == nil && c.Now().Sub(info.ModTime()).Abs() < 24*time.Hour {
		if _, sample := c.list(Results + "/00"); sample*256 < limit {
			return false
		}
	}
	files, total := c.list(Markers, Local, Results)
	slices.SortFunc(files, func(a, b storedFile) int { return a.used.Compare(b.used) })
	for _, file := range files {
		if total <= limit*3/4 && c.Now().Sub(file.used) < unusedFor {
			break
		}
		total -= file.size
		_ = c.fs.Remove(file.path)
		if empty, _ := afero.IsEmpty(c.fs, filepath.Dir(file.path)); empty {
			_ = c.fs.Remove(filepath.Dir(file.path))
		}
	}
	c.Write(stamp, nil)
	_ = c.fs.Chtimes(c.path(stamp), c.Now(), c.Now())
	return true
}

// Clear removes every marker and result.
func (c *Cache) Clear() error {
	return errors.Join(c.fs.RemoveAll(c.path(Markers)), c.fs.RemoveAll(c.path(Local)), c.fs.RemoveAll(c.path(Results)))
}
