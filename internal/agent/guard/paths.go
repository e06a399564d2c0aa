package guard

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/internal/sys"
)

// physical resolves a path as the system does, where ".." after a link leaves the link's target.
func physical(dir, name string) string {
	if joined := shell.Join(dir, name); !shell.Known(joined) {
		return shell.Unknown
	}
	path := name
	if !filepath.IsAbs(name) {
		path = dir + string(filepath.Separator) + name
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}

// targets returns the paths that arguments name, with patterns expanded and links
// resolved, but for a link that is itself named. One that is not known stays as it is.
func targets(c shell.Command, arguments []string) (paths []string) {
	for _, argument := range arguments {
		path := c.Path(argument)
		if argument == "" {
			continue
		}
		if !shell.Known(path) {
			paths = append(paths, path)
			continue
		}
		for _, match := range shell.Glob(path) {
			if strings.HasSuffix(argument, "/") || filepath.Base(argument) == "." {
				paths = append(paths, sys.RealPath(match))
			} else {
				paths = append(paths, filepath.Join(sys.RealPath(filepath.Dir(match)), filepath.Base(match)))
			}
		}
	}
	return paths
}

// holds reports whether path is dir or lies below it, by their names alone.
func holds(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// isDir does not follow a link.
func isDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

func isGitDir(dir string) bool { return sys.Exists(filepath.Join(dir, "HEAD")) }
