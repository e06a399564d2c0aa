package gotest

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/treemark/treemark/internal/golang/gosrc"
	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// A Toolchain is the Go that runs the tests, as `go env` describes it.
type Toolchain struct{ Root, Version, ModCache string }

// Overlayable returns a GOROOT whose files an overlay may replace, and the
// variables that its go command needs. Go refuses to overlay the module cache,
// where it keeps the toolchains that it downloads. It accepts the same files under another name.
func (t Toolchain) Overlayable() (goroot string, env []string, err error) {
	if rel, err := filepath.Rel(t.ModCache, t.Root); err != nil || !filepath.IsLocal(rel) {
		return t.Root, nil, nil //nolint:nilerr // It is on another volume.
	}
	links, err := sys.CacheDir("toolchains")
	if err != nil {
		return "", nil, err
	}
	goroot = filepath.Join(links, marker.Hash(t.Root))
	if err := os.Symlink(t.Root, goroot); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", nil, err
	}
	return goroot, []string{"GOROOT=" + goroot}, nil
}

// Overlay writes files into dir, and returns the flag that makes the go
// command see each at the path that is its key.
func Overlay(dir string, files map[string]string) (flag string, err error) {
	var overlay struct{ Replace map[string]string }
	overlay.Replace = map[string]string{}
	for virtual, content := range files {
		overlay.Replace[virtual] = filepath.Join(dir, marker.Hash(virtual)+"-"+filepath.Base(virtual))
		if err := os.WriteFile(overlay.Replace[virtual], []byte(content), 0o600); err != nil {
			return "", err
		}
	}
	text, err := json.Marshal(overlay)
	if err != nil {
		return "", err
	}
	file := filepath.Join(dir, "overlay.json")
	return "-overlay=" + file, os.WriteFile(file, text, 0o600)
}

// AddedPackages returns the packages that an overlay adds to the standard library, with their imports.
func AddedPackages(goroot string, overlay map[string]string) gosrc.Graph {
	added := gosrc.Graph{}
	for file, source := range overlay {
		dir := filepath.Dir(file)
		if sys.Exists(dir) {
			continue
		}
		outline := gosrc.ReadOutline([]byte(source))
		if outline == nil {
			continue
		}
		importPath, _ := filepath.Rel(filepath.Join(goroot, "src"), dir)
		if added[importPath] == nil {
			added[importPath] = &gosrc.Package{Standard: true}
		}
		for _, imported := range outline.Imports {
			added[importPath].Imports = append(added[importPath].Imports, imported.Path)
		}
	}
	return added
}
