package shell

import (
	"path/filepath"
	"slices"
	"strings"
)

// Glob expands an absolute pattern as the shell does: only a dot matches a leading dot,
// and a pattern that matches nothing stands for itself.
func Glob(pattern string) []string {
	if !strings.ContainsAny(pattern, "*?[") {
		return []string{pattern}
	}
	found, _ := filepath.Glob(strings.ReplaceAll(pattern, "[!", "[^"))
	parts := strings.Split(pattern, string(filepath.Separator))
	found = slices.DeleteFunc(found, func(path string) bool {
		for i, name := range strings.Split(path, string(filepath.Separator)) {
			if i < len(parts) && strings.HasPrefix(name, ".") && !strings.HasPrefix(parts[i], ".") {
				return true
			}
		}
		return false
	})
	if len(found) == 0 {
		return []string{pattern}
	}
	return found
}
