package sys

import (
	"os"
	"path/filepath"
)

// Within reports whether path really is dir or lies below it, whatever links either holds.
func Within(dir, path string) bool {
	rel, err := filepath.Rel(RealPath(dir), RealPath(path))
	return err == nil && filepath.IsLocal(rel)
}

// RealPath resolves the links in as much of a path as exists.
func RealPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil || filepath.Dir(path) == path {
		return filepath.Clean(resolved)
	}
	return filepath.Join(RealPath(filepath.Dir(path)), filepath.Base(path))
}

// Exists reports whether anything is at path, even a link to nothing.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
