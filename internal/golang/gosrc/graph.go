package gosrc

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Graph is the packages that a module's build and tests use, by import
// path. The standard library is left out: the toolchain's version covers it.
type Graph map[string]*Package

// A Package is one node of a [Graph].
type Package struct {
	Name string `json:",omitempty"`
	// Dir is set for a package in the tree, and Version for one from outside.
	Dir     string `json:",omitempty"`
	Version string `json:",omitempty"`
	// Language is the Go version of its module.
	Language string `json:",omitempty"`

	Imports     []string `json:",omitempty"`
	TestImports []string `json:",omitempty"`
	Embeds      []string `json:",omitempty"`
	TestEmbeds  []string `json:",omitempty"`

	// Root means that ./... matches it.
	Root bool `json:",omitempty"`
	// HasOwnTests means that it has test files in the package itself.
	HasOwnTests bool `json:",omitempty"`
	HasTests    bool `json:",omitempty"`
	Cgo         bool `json:",omitempty"`
	Assembly    bool `json:",omitempty"`
	// RawCalls is [Header.RawCalls], for a package from outside or vendored.
	RawCalls bool `json:",omitempty"`
	// Error is why go could not load it or its tests.
	Error string `json:",omitempty"`
}

// ListArgs are the arguments of the go command that [ParseGraph] reads.
func ListArgs(buildFlags []string) []string {
	const fields = "ImportPath,Name,Dir,ForTest,Standard,DepOnly,Module,Error,GoFiles,CgoFiles,SFiles,SwigFiles,SwigCXXFiles," +
		"TestGoFiles,XTestGoFiles,Imports,TestImports,XTestImports,EmbedPatterns,TestEmbedPatterns,XTestEmbedPatterns"
	return slices.Concat([]string{"list", "-e", "-deps", "-test", "-buildvcs=false", "-json=" + fields}, buildFlags, []string{"./..."})
}

type listedModule struct {
	Path, Version, Sum, GoVersion string
	Replace                       *listedModule
}

type listed struct {
	ImportPath, Name, Dir, ForTest string
	Standard, DepOnly              bool
	Module                         *listedModule
	Error                          *struct{ Err string }

	GoFiles, CgoFiles, SFiles, SwigFiles, SwigCXXFiles, TestGoFiles []string
	XTestGoFiles, Imports, TestImports, XTestImports                []string
	EmbedPatterns, TestEmbedPatterns, XTestEmbedPatterns            []string
}

// ParseGraph reads what go printed for [ListArgs] in a snapshot at root.
func ParseGraph(output io.Reader, root string) (Graph, error) {
	graph := Graph{}
	standard := map[string]bool{"C": true}
	testErrors := map[string]string{}
	for decoder := json.NewDecoder(output); ; {
		var l listed
		if err := decoder.Decode(&l); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		// Go lists "p [q.test]" for each p that it builds anew for q's tests.
		path, _, variant := strings.Cut(l.ImportPath, " [")
		tested, isTestMain := strings.CutSuffix(path, ".test")
		isTestMain = isTestMain && graph[tested] != nil && graph[tested].Root && (l.Dir == "" || l.Dir == filepath.Join(root, graph[tested].Dir))
		switch {
		case l.Standard && l.Error == nil:
			standard[path] = true
		case isTestMain || variant && (path == l.ForTest || path == l.ForTest+"_test"):
			if variant {
				tested = l.ForTest
			}
			if l.Error != nil {
				testErrors[tested] = l.Error.Err
			}
		case !variant || graph[path] == nil:
			graph[path] = l.toPackage(root, !l.DepOnly && !variant)
		}
	}
	for path, p := range graph {
		p.Imports, p.TestImports = tidyImports(p.Imports, path, standard), tidyImports(p.TestImports, path, standard)
		if p.Error == "" {
			p.Error = testErrors[path]
		}
	}
	return graph, nil
}

func (l listed) toPackage(root string, isRoot bool) *Package {
	p := &Package{Imports: l.Imports, Assembly: len(l.SFiles) > 0, Cgo: len(l.CgoFiles)+len(l.SwigFiles)+len(l.SwigCXXFiles) > 0}
	if l.Error != nil {
		p.Error = l.Error.Err
	}
	if isRoot {
		p.Root, p.Name, p.HasOwnTests = true, l.Name, len(l.TestGoFiles) > 0
		p.HasTests = p.HasOwnTests || len(l.XTestGoFiles) > 0
		p.TestImports, p.TestEmbeds = slices.Concat(l.TestImports, l.XTestImports), slices.Concat(l.TestEmbedPatterns, l.XTestEmbedPatterns)
	}
	if l.Module != nil {
		p.Language = l.Module.GoVersion
	}
	if rel, err := filepath.Rel(root, l.Dir); err == nil && l.Dir != "" && filepath.IsLocal(rel) {
		p.Dir, p.Embeds = filepath.ToSlash(rel), l.EmbedPatterns
	} else {
		for m := l.Module; m != nil; m = m.Replace {
			p.Version += m.Path + "@" + m.Version + " " + m.Sum + " "
		}
	}
	if p.Dir == "" || Vendored(p.Dir) {
		p.RawCalls = l.makesRawCalls()
	}
	return p
}

// Vendored reports whether a path is in a vendor directory.
func Vendored(path string) bool { return strings.Contains("/"+path, "/vendor/") }

func (l listed) makesRawCalls() bool {
	// x/sys only offers the calls. What matters is who makes them.
	if strings.HasPrefix(l.ImportPath, "golang.org/x/sys/") || !slices.ContainsFunc(l.Imports, givesRawCalls) {
		return false
	}
	return slices.ContainsFunc(l.GoFiles, func(name string) bool {
		source, err := os.ReadFile(filepath.Join(l.Dir, name))
		file, syntaxErr := parseImports(source)
		// Libraries probe for permissions beside an os.Stat, which is seen.
		return err != nil || syntaxErr != nil || calls(file, source, rawReads)
	})
}

func tidyImports(imports []string, self string, standard map[string]bool) []string {
	var kept []string
	for _, imported := range imports {
		if imported, _, _ = strings.Cut(imported, " ["); !standard[imported] && imported != self {
			kept = append(kept, imported)
		}
	}
	slices.Sort(kept)
	return slices.Compact(kept)
}
