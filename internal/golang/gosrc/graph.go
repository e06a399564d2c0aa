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
// path.
type Graph map[string]*Package

// A Package is one node of a [Graph].
type Package struct {
	Name string `json:",omitempty"`
	// Dir is set for a package in the tree, and Version for one from outside.
	Dir     string `json:",omitempty"`
	Version string `json:",omitempty"`
	// Language is the Go version of its module.
	Language string `json:",omitempty"`

	// Standard means that it is the standard library's, which the toolchain's version covers.
	Standard bool `json:",omitempty"`

	Imports []string `json:",omitempty"`
	Embeds  []string `json:",omitempty"`
	// Files, Tests and ExternalTests are set only for a root.
	Files         []string  `json:",omitempty"`
	Tests         TestFiles `json:",omitzero"`
	ExternalTests TestFiles `json:",omitzero"`

	// Root means that ./... matches it.
	Root bool `json:",omitempty"`
	// HasOwnTests means that it has test files in the package itself.
	HasOwnTests bool `json:",omitempty"`
	HasTests    bool `json:",omitempty"`
	Cgo         bool `json:",omitempty"`
	Assembly    bool `json:",omitempty"`
	// RawCalls is [Header.RawCalls], for a package from outside or vendored.
	RawCalls bool `json:",omitempty"`
	// SeesLines is the trait [SeesLines], for any package but a root or the standard library's.
	SeesLines bool `json:",omitempty"`
	// Error is why go could not load it or its tests.
	Error string `json:",omitempty"`
}

// TestFiles is a package's own test files, or those of its package NAME_test.
type TestFiles struct {
	Names   []string `json:",omitempty"`
	Imports []string `json:",omitempty"`
	Embeds  []string `json:",omitempty"`
}

// TestImports is what all of a package's test files import.
func (p *Package) TestImports() []string {
	return slices.Concat(p.Tests.Imports, p.ExternalTests.Imports)
}

// Closure lists the packages that these import, directly or not, and themselves.
func (g Graph) Closure(paths ...string) (closure []string) {
	seen := map[string]bool{}
	for pending := slices.Clone(paths); len(pending) > 0; {
		path := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if p := g[path]; p != nil && !seen[path] {
			seen[path] = true
			closure = append(closure, path)
			pending = append(pending, p.Imports...)
		}
	}
	return closure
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
			graph[path] = &Package{Name: l.Name, Standard: true, Imports: l.Imports}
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
		p.Imports = tidyImports(p.Imports, path)
		p.Tests.Imports = tidyImports(p.Tests.Imports, path)
		p.ExternalTests.Imports = tidyImports(p.ExternalTests.Imports, path)
		if p.Error == "" {
			p.Error = testErrors[path]
		}
	}
	return graph, nil
}

func (l listed) toPackage(root string, isRoot bool) *Package {
	p := &Package{Name: l.Name, Imports: l.Imports, Assembly: len(l.SFiles) > 0}
	p.Cgo = len(l.CgoFiles)+len(l.SwigFiles)+len(l.SwigCXXFiles) > 0
	if l.Error != nil {
		p.Error = l.Error.Err
	}
	if isRoot {
		p.Root = true
		p.HasOwnTests = len(l.TestGoFiles) > 0
		p.HasTests = p.HasOwnTests || len(l.XTestGoFiles) > 0
		p.Files = l.GoFiles
		p.Tests = TestFiles{l.TestGoFiles, l.TestImports, l.TestEmbedPatterns}
		p.ExternalTests = TestFiles{l.XTestGoFiles, l.XTestImports, l.XTestEmbedPatterns}
	}
	if !isRoot || p.Cgo || p.Assembly {
		p.SeesLines = l.mayAskForLines()
	}
	if l.Module != nil {
		p.Language = l.Module.GoVersion
	}
	if rel, err := filepath.Rel(root, l.Dir); err == nil && l.Dir != "" && filepath.IsLocal(rel) {
		p.Dir = filepath.ToSlash(rel)
		p.Embeds = l.EmbedPatterns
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
		return err != nil || syntaxErr != nil || calls(file, source, givesRawCalls, rawReads)
	})
}

func (l listed) mayAskForLines() bool {
	givesLines := func(path string) bool {
		return path == "log" || path == "log/slog" || strings.HasPrefix(path, "runtime")
	}
	if !slices.ContainsFunc(l.Imports, givesLines) {
		return false
	}
	return slices.ContainsFunc(slices.Concat(l.GoFiles, l.CgoFiles), func(name string) bool {
		source, err := os.ReadFile(filepath.Join(l.Dir, name))
		return err != nil || seesLines(l.ImportPath, source)
	})
}

func tidyImports(imports []string, self string) []string {
	var tidy []string
	for _, imported := range imports {
		imported, _, _ = strings.Cut(imported, " [")
		if imported == "C" {
			imported = "syscall" // The code that cgo writes imports it.
		}
		if imported != self {
			tidy = append(tidy, imported)
		}
	}
	slices.Sort(tidy)
	return slices.Compact(tidy)
}

// Imported returns the packages that some other package, or its tests, import.
func (g Graph) Imported() map[string]bool {
	imported := map[string]bool{}
	for _, p := range g {
		for _, path := range append(p.TestImports(), p.Imports...) {
			imported[path] = true
		}
	}
	return imported
}

// LastStem returns the start of a file name that sorts after a root's files. Go
// reads them in order, and would take a package named x_test for the external
// tests of x if a test file came first.
func (p *Package) LastStem() string {
	last := "z"
	for _, name := range p.Files {
		stem, _, _ := strings.Cut(name, ".")
		last = max(last, stem)
	}
	return last + "z_treemark"
}
