package checks

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/classify"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/glob"
	"github.com/treemark/treemark/internal/gopkg"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/marker"
)

// A goTree is what the Go checks know of a tree without running go.
type goTree struct {
	modules []*gopkg.Module
	// files is the Go files of those modules, outside testdata and the like.
	files map[*gopkg.Module][]git.Entry
	// headers is by blob id.
	headers map[string]gopkg.Header
	// shapes is, by module, all that `go list` and `go mod tidy` read of the tree.
	shapes map[*gopkg.Module]marker.Fact
	// links is the tree's symbolic links, which a test can read unseen.
	links marker.Fact
	// cHeaders is the files that C or assembly could include.
	cHeaders marker.Fact
}

func (s *Source) loadGo(ctx context.Context) (*goTree, error) {
	return s.goTree.get("", func() (*goTree, error) {
		var sources, moduleFiles []git.Entry
		var links, cHeaders marker.Manifest
		for _, entry := range s.Listing.Files {
			switch {
			case entry.Mode == git.Symlink:
				links = append(links, marker.Fact{Kind: marker.File, Name: entry.Path, Value: entry.ID})
			case gopkg.IsGoFile(entry):
				if !gopkg.Vendored(entry.Path) {
					sources = append(sources, entry)
				}
			case entry.Mode == git.Gitlink, classify.IsSource(entry.Path), strings.HasSuffix(entry.Path, ".inc"):
				cHeaders = append(cHeaders, s.fileFact(entry))
			case path.Base(entry.Path) == "go.mod", strings.HasSuffix(entry.Path, ".work"), entry.Path == s.Host.Getenv("GOWORK"):
				moduleFiles = append(moduleFiles, entry)
			}
		}
		t := &goTree{links: s.part(marker.Part, "the symbolic links", links), cHeaders: s.part(marker.Part, "the C sources", cHeaders)}
		var err error
		if t.modules, err = s.readModules(ctx, moduleFiles); err != nil {
			return nil, err
		}
		if t.headers, err = gopkg.Headers(ctx, s.Repo, s.Store, sources); err != nil {
			return nil, err
		}
		t.sortFiles(s)
		return t, nil
	})
}

func (s *Source) readModules(ctx context.Context, files []git.Entry) (modules []*gopkg.Module, err error) {
	texts := map[string][]byte{}
	if err := s.Repo.ReadFiles(ctx, files, func(entry git.Entry, text []byte) error {
		texts[entry.Path] = slices.Clone(text)
		return nil
	}); err != nil {
		return nil, err
	}
	read := func(file string) []byte {
		if _, inTree := texts[file]; !inTree && glob.List(s.Config.Carry).Match(file) {
			texts[file], _ = os.ReadFile(filepath.Join(s.Repo.Root, file))
		}
		return texts[file]
	}
	for _, dir := range s.moduleDirs {
		module, err := gopkg.ReadModule(dir, s.Host.Getenv("GOWORK"), read)
		if err != nil {
			return nil, err
		}
		modules = append(modules, module)
	}
	return modules, nil
}

// sortFiles gives each module its files and its shape.
func (t *goTree) sortFiles(s *Source) {
	owners := gopkg.Owners{Listing: s.Listing}
	shapes := map[string]marker.Manifest{}
	owned := map[string][]git.Entry{}
	everywhere := marker.Manifest{t.links}
	for _, entry := range s.Listing.Files {
		if entry.Mode == git.Gitlink || entry.Path == s.Host.Getenv("GOWORK") {
			everywhere = append(everywhere, s.fileFact(entry))
		}
		if !classify.IsSource(entry.Path) && !classify.IsModuleFile(entry.Path) {
			continue
		}
		owner, fact := owners.Of(git.Dir(entry.Path)), s.fileFact(entry)
		if header, ok := t.headers[entry.ID]; ok && gopkg.IsGoFile(entry) {
			fact.Value = header.Digest
			if owner != "" && !gopkg.Hidden(strings.TrimPrefix(entry.Path, owner+"/")) {
				owned[owner] = append(owned[owner], entry)
			}
		}
		shapes[owner] = append(shapes[owner], fact)
	}
	keys := map[string]string{}
	for owner, shape := range shapes {
		keys[owner] = shape.Key()
	}
	t.files, t.shapes = map[*gopkg.Module][]git.Entry{}, map[*gopkg.Module]marker.Fact{}
	for _, m := range t.modules {
		shape := slices.Clone(everywhere)
		dirs := m.Reach
		if m.Work != "" {
			dirs = append(slices.Clone(dirs), git.Dir(m.Work))
		}
		for _, dir := range dirs {
			shape = append(shape, marker.Fact{Kind: marker.Part, Name: dir, Value: keys[owners.Of(dir)]})
		}
		t.files[m] = owned[m.Dir]
		t.shapes[m] = marker.Fact{Kind: marker.Files, Name: "an import or a module file", Value: shape.Key()}
	}
}

// toolchain is the facts, still without values, that say how go builds a module.
func toolchain(m *gopkg.Module) marker.Manifest {
	facts := marker.Manifest{{Kind: marker.Go, Name: m.GoLines}, {Kind: marker.Env, Name: "GOWORK"}}
	for _, dir := range m.Outside {
		facts = append(facts, marker.Fact{Kind: marker.Outside, Name: dir})
	}
	return facts
}

// toolchainFor is [toolchain] for the modules that a command in dir is likely to build.
func (t *goTree) toolchainFor(dir string) marker.Manifest {
	var facts marker.Manifest
	for _, m := range t.modules {
		if dir == "." || m.Dir == "." || strings.HasPrefix(dir+"/", m.Dir+"/") || strings.HasPrefix(m.Dir, dir+"/") {
			facts = append(facts, toolchain(m)...)
		}
	}
	if facts == nil {
		return toolchain(&gopkg.Module{})
	}
	return facts
}

// goBasis is [Source.basis] for a built-in check of one module.
func (s *Source) goBasis(ctx context.Context, c Check, m *gopkg.Module, more ...marker.Fact) (marker.Manifest, error) {
	inputs, _ := s.declaredInputs(c)
	return s.basis(ctx, c, slices.Concat(toolchain(m), inputs, more)...)
}

// moduleEnv names the workspace outright, or go would look above the snapshot.
func (r *Runner) moduleEnv(m *gopkg.Module) []string {
	work := "off"
	if m.Work != "" {
		work = r.path(m.Work)
	}
	return r.env(m.Dir, "GOWORK="+work)
}

// goEnv returns what a run needs to know of the toolchain that works in dir.
func (r *Runner) goEnv(ctx context.Context, dir string, env []string) (map[string]string, error) {
	return r.Source.goEnvs.get(fmt.Sprintf("%q", env), func() (map[string]string, error) {
		return r.Source.Host.GoEnv(ctx, r.path(dir), env, "GOROOT", "GOVERSION", "GOMODCACHE", "GOFLAGS")
	})
}

// goTrouble tells a go command that could not do its job from one that found a
// fault in the tree.
func goTrouble(output string) error {
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		has := func(texts ...string) bool {
			return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(line, text) })
		}
		switch {
		case has("dial tcp", "proxyconnect", "i/o timeout", "TLS handshake", "connection reset", "disabled by GOPROXY=off", "toolchain not available"),
			has("reading http") && has(": 401 ", ": 403 ", ": 407 ", ": 429 ", ": 500 ", ": 502 ", ": 503 ", ": 504 "):
			return fmt.Errorf("go could not download a module (%s): check the network and GOPROXY, then run again", line)
		case has("requires go >= "):
			return fmt.Errorf("this Go is too old (%s): install a newer one, or set GOTOOLCHAIN=auto", line)
		case has("no space left on device"):
			return fmt.Errorf("the disk is full (%s): free some space, then run again", line)
		}
	}
	return nil
}

// inModule writes a go command as the user would run it from the root.
func inModule(dir, args string) string {
	if dir == "." {
		return "go " + args
	}
	return "go -C " + shell.Quote(dir) + " " + args
}
