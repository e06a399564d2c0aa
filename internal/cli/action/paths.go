package action

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/sys"
)

// pathFromRoot turns a path that the user typed into one from the root, with slashes.
func pathFromRoot(e *engine.Engine, typed string) (string, error) {
	full := typed
	if !filepath.IsAbs(typed) {
		full = filepath.Join(e.Dir, typed)
	}
	rel, err := filepath.Rel(e.Repo.Root, sys.RealPath(full))
	if err != nil || !filepath.IsLocal(rel) {
		return "", fmt.Errorf("%q is outside the repository: give a path within %s", typed, e.Repo.Root)
	}
	return filepath.ToSlash(rel), nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
