package golang

import (
	"context"
	"slices"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/golang/gosrc"
)

// readModules describes the modules in dirs. Files is the tree's go.mod and go.work files.
func readModules(ctx context.Context, tree checks.Tree, dirs []string, files []filetree.Entry) ([]*gosrc.Module, error) {
	texts := map[string][]byte{}
	err := tree.ReadFiles(ctx, files, func(entry filetree.Entry, text []byte) error {
		texts[entry.Path] = slices.Clone(text)
		return nil
	})
	if err != nil {
		return nil, err
	}
	read := func(file string) []byte {
		if text, inTree := texts[file]; inTree {
			return text
		}
		return tree.Carried(file)
	}
	modules := make([]*gosrc.Module, len(dirs))
	for i, dir := range dirs {
		if modules[i], err = gosrc.ReadModule(dir, tree.Getenv("GOWORK"), read); err != nil {
			return nil, err
		}
	}
	return modules, nil
}

// moduleEnv names the workspace outright, or go would look above the snapshot.
func moduleEnv(x checks.Exec, m *gosrc.Module) []string {
	work := "off"
	if m.Work != "" {
		work = x.Path(m.Work)
	}
	return x.Env(m.Dir, "GOWORK="+work)
}
