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

// SubmoduleClones returns the clones of a submodule: this worktree's, and the
// main one's, which serves a worktree that has none.
func (r *Repo) SubmoduleClones(s Submodule) (clones []*Repo) {
	root := filepath.Join(r.Root, s.Path)
	own := DirOf(root)
	if own != "" {
		clones = append(clones, At(root, own, nil))
	}
	if main := filepath.Join(r.CommonDir, "modules", s.Name); main != own && exists(filepath.Join(main, "HEAD")) {
		clones = append(clones, At(main, main, nil))
	}
	return clones
}
