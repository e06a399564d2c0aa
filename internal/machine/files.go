package machine

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// Matching returns the directories under root that a pattern matches, and the
// files and links that it matches or that lie below those. A match that is a
// link to a directory counts as that directory.
func Matching(root, pattern string) (dirs, files []string, err error) {
	fsys := os.DirFS(root)
	matches, err := doublestar.Glob(fsys, glob.Clean(pattern), doublestar.WithNoFollow())
	if err != nil {
		return nil, nil, err
	}
	seen := map[string]bool{}
	for _, match := range matches {
		if seen[match] {
			continue
		}
		err := fs.WalkDir(fsys, match, func(path string, entry fs.DirEntry, err error) error {
			seen[path] = true
			switch {
			case err != nil:
				return err
			case entry.IsDir() && entry.Name() == ".git":
				return fs.SkipDir
			case entry.Name() == ".git":
			case entry.IsDir() && path == match:
				dirs = append(dirs, path)
			case entry.Type().IsRegular(), entry.Type() == fs.ModeSymlink:
				files = append(files, path)
			}
			return nil
		})
		if err != nil {
			return nil, nil, fmt.Errorf("reading %q in %s: %w", pattern, root, err)
		}
	}
	return dirs, files, nil
}

// digestMatching identifies the files that a pattern matches, by their names and content.
func (m *Machine) digestMatching(root, pattern string) (string, error) {
	_, files, err := Matching(root, pattern)
	if err != nil {
		return "", err
	}
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = filepath.Join(root, file)
	}
	return m.remember(signature(paths...), func() (string, error) {
		manifest := make(marker.Manifest, len(files))
		for i, path := range paths {
			content, err := hashFile(path)
			if err != nil {
				content, err = os.Readlink(path) // to a directory, or to nothing
			}
			if err != nil {
				return "", fmt.Errorf("cannot read %s: fix its permissions, or run again if it is changing", path)
			}
			manifest[i] = marker.Fact{Kind: marker.File, Name: files[i], Value: content}
		}
		return manifest.Key(), nil
	})
}

// settleTime is longer than the tick of any file system's clock.
const settleTime = 2 * time.Second

// signature changes whenever one of the files does. It is empty if one changed
// so recently that a further change might get the same time.
func signature(paths ...string) string {
	var text []byte
	settled := time.Now().Add(-settleTime)
	for _, path := range paths {
		changed, err := sys.ChangeTime(path)
		if changed.After(settled) {
			return ""
		}
		text = fmt.Appendf(text, "%q %d %t", path, changed.UnixNano(), err == nil)
		if info, err := os.Stat(path); err == nil {
			text = fmt.Appendf(text, " %d %d\n", info.Size(), info.ModTime().UnixNano())
		}
	}
	return marker.Hash(text)
}

func hashFile(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	fmt.Fprintln(hash, info.Mode()&0o100)
	if _, err := io.Copy(hash, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)[:16]), nil
}
