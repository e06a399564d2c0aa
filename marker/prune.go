package marker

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

func (s *Store) list(dirs ...string) (files []storedFile, total int64) {
	for _, dir := range dirs {
		_ = afero.Walk(s.fs, s.path(dir), func(path string, info fs.FileInfo, err error) error {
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

// Usage returns how many files the store holds and about how much disk they take.
func (s *Store) Usage() (files int, bytes int64) {
	all, total := s.list(markersDir, ResultsDir)
	return len(all), total
}

// Prune removes what has long been unused, then the least recently used until
// the store is well under its limit. It acts once a day, or when a sample
// shows the store to be full, and reports whether it did.
func (s *Store) Prune() bool { return s.prune(maxBytes) }

func (s *Store) prune(limit int64) bool {
	const stamp = ResultsDir + "/pruned"
	if s.ReadOnly {
		return false
	}
	if info, err := s.fs.Stat(s.path(stamp)); err == nil && s.Now().Sub(info.ModTime()).Abs() < 24*time.Hour {
		if _, sample := s.list(ResultsDir + "/00"); sample*256 < limit {
			return false
		}
	}
	files, total := s.list(markersDir, ResultsDir)
	slices.SortFunc(files, func(a, b storedFile) int { return a.used.Compare(b.used) })
	for _, file := range files {
		if total <= limit*3/4 && s.Now().Sub(file.used) < unusedFor {
			break
		}
		total -= file.size
		_ = s.fs.Remove(file.path)
		if empty, _ := afero.IsEmpty(s.fs, filepath.Dir(file.path)); empty {
			_ = s.fs.Remove(filepath.Dir(file.path))
		}
	}
	s.write(stamp, nil)
	_ = s.fs.Chtimes(s.path(stamp), s.Now(), s.Now())
	return true
}

// Clear removes every marker and result.
func (s *Store) Clear() error {
	return errors.Join(s.fs.RemoveAll(s.path(markersDir)), s.fs.RemoveAll(s.path(ResultsDir)))
}
