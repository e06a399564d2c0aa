package git

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/treemark/treemark/filetree"
)

// A Submodule is a gitlink in a tree.
type Submodule struct {
	Path   string
	Name   string // as .gitmodules has it
	Commit string
}

// Submodules lists the gitlinks in a tree.
func (r *Repo) Submodules(ctx context.Context, listing *filetree.Listing) ([]Submodule, error) {
	var submodules []Submodule
	for _, entry := range listing.Files {
		if entry.Mode == filetree.Gitlink {
			submodules = append(submodules, Submodule{Path: entry.Path, Name: entry.Path, Commit: entry.ID})
		}
	}
	declarations, ok := listing.Find(".gitmodules")
	if !ok || len(submodules) == 0 {
		return submodules, nil
	}
	settings, err := r.Settings(ctx, "--blob", declarations.ID)
	for _, setting := range settings {
		name, isPath := strings.CutSuffix(strings.TrimPrefix(setting.Key, "submodule."), ".path")
		for i := range submodules {
			if isPath && submodules[i].Path == setting.Value && filepath.IsLocal(name) {
				submodules[i].Name = name
			}
		}
	}
	return submodules, err
}

// SubmoduleDirs returns the git directories of the clones of a submodule: this
// worktree's, and the main one's, which serves a worktree that has none.
func (r *Repo) SubmoduleDirs(s Submodule) []string {
	var dirs []string
	for _, dir := range []string{DirOf(filepath.Join(r.Root, s.Path)), filepath.Join(r.CommonDir, "modules", s.Name)} {
		if dir != "" && exists(filepath.Join(dir, "HEAD")) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
