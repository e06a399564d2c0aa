package golang

import (
	"slices"
	"strings"
)

// A focus picks packages by directories from the root, or by import paths. Each
// may end in "/...". An empty focus picks all.
type focus []string

func (f focus) picks(dir, importPath string) bool {
	return len(f) == 0 || slices.ContainsFunc(f, func(pattern string) bool {
		above, isTree := strings.CutSuffix(pattern, "/...")
		isBelow := above == "." || strings.HasPrefix(dir, above+"/") || strings.HasPrefix(importPath, above+"/")
		return dir == above || importPath == above || isTree && isBelow
	})
}

// mayPickIn is for a module whose packages go cannot list.
func (f focus) mayPickIn(moduleDir string) bool {
	isInside := func(pattern string) bool { return moduleDir == "." || strings.HasPrefix(pattern, moduleDir+"/") }
	return f.picks(moduleDir, "") || slices.ContainsFunc(f, isInside)
}

// unmatched returns a pattern that picks none of the packages, or "".
func (f focus) unmatched(packages *packageUnits) string {
	for _, pattern := range f {
		if !packages.anyPickedBy(focus{pattern}) {
			return pattern
		}
	}
	return ""
}

func (p *packageUnits) anyPickedBy(f focus) bool {
	for unit, m := range p.module {
		if m.graph == nil || f.picks(unit.Name, p.path[unit]) {
			return true
		}
	}
	return false
}
