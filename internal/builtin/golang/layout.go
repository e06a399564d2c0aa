package golang

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/golang/gosrc"
	"github.com/treemark/treemark/internal/machine"
)

// readModules describes the modules that the checks cover.
func (s *Suite) readModules(ctx context.Context, tree checks.Tree) ([]*gosrc.Module, error) {
	dirs, err := s.moduleDirs(tree.Listing())
	if err != nil || len(dirs) == 0 {
		return nil, err
	}
	layout := gosrc.Layout{GOWORK: tree.Getenv("GOWORK"), Flags: s.allFlags(tree), Listing: tree.Listing()}
	var files []filetree.Entry
	for _, entry := range tree.Listing().Files {
		if entry.Mode.Regular() && layout.MayRead(entry.Path) {
			files = append(files, entry)
		}
	}
	texts := map[string][]byte{}
	err = tree.ReadFiles(ctx, files, func(entry filetree.Entry, text []byte) error {
		texts[entry.Path] = slices.Clone(text)
		return nil
	})
	if err != nil {
		return nil, err
	}
	layout.Read = func(file string) []byte {
		if text, inTree := texts[file]; inTree {
			return text
		}
		if filepath.IsAbs(file) {
			text, _ := os.ReadFile(file) // Go reports one that is missing.
			return text
		}
		return tree.Carried(file)
	}
	modules := make([]*gosrc.Module, len(dirs))
	for i, dir := range dirs {
		if modules[i], err = layout.Module(dir); err != nil {
			return nil, err
		}
	}
	return modules, nil
}

// allFlags is every flag that the go command may get from the user or from treemark.toml.
func (s *Suite) allFlags(tree checks.Tree) []string {
	flags := strings.Fields(machine.GoFlags(tree.Getenv))
	for _, name := range s.config.CheckNames() {
		settings := s.config.Checks[name]
		flags = slices.Concat(flags, strings.Fields(settings.SetEnv["GOFLAGS"]), settings.Flags)
	}
	return flags
}

// Neighbours lists the directories such as ../lib that the modules reach by a relative path.
func (s *Suite) Neighbours(ctx context.Context, tree checks.Tree) (dirs []string) {
	modules, _ := s.readModules(ctx, tree) // The Go checks report what is wrong with them.
	for _, m := range modules {
		for _, dir := range m.Outside {
			if !filepath.IsAbs(dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

// moduleEnv is the environment for go in a module. It names no workspace, since tests would inherit that.
func moduleEnv(x checks.Exec, m *gosrc.Module) []string {
	if m.Apart {
		return x.Env(m.Dir, "GOWORK=off")
	}
	return x.Env(m.Dir)
}
