package linkonce

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/golang/reach"
)

// shimName is the directory of each generated package that offers tests to the shared binary.
const shimName = "treemark_suites"

// A shim is a generated package. It stands just above an internal directory,
// where it may import what is inside, or else at the module's root.
type shim struct{ imports, statements []string }

// addShims writes the packages that tie the shared packages' tests to one test
// package, and returns that one's import path.
func (w *writer) addShims(shared []*reach.Package) (string, error) {
	modulePath := shared[0].Path
	for dir := shared[0].Dir; dir != w.moduleDir && dir != "."; dir = filetree.Dir(dir) {
		modulePath = path.Dir(modulePath)
	}
	shims := map[string]*shim{}
	var shimFor func(importPath string) *shim
	shimFor = func(importPath string) *shim {
		parent := modulePath
		if at := strings.LastIndex(importPath+"/", "/internal/"); at > len(modulePath) {
			parent = importPath[:at]
		}
		if shims[parent] == nil {
			shims[parent] = &shim{}
			if parent != modulePath {
				outer := shimFor(parent)
				outer.imports = append(outer.imports, fmt.Sprintf("_ %q", parent+"/"+shimName))
			}
		}
		return shims[parent]
	}
	for i, pkg := range shared {
		if err := w.addSuite(shimFor(pkg.Path), pkg, fmt.Sprint("p", i)); err != nil {
			return "", err
		}
	}
	for parent, s := range shims {
		dir := path.Join(w.moduleDir, strings.TrimPrefix(parent, modulePath), shimName)
		if reach.AnyEmbedded(w.graph, parent+"/"+shimName, dir, "suites.go", "main_test.go") {
			return "", fmt.Errorf("a go:embed pattern would cover %s", dir)
		}
		w.add(dir, "suites.go", fmt.Sprintf(shimSource, strings.Join(s.imports, "\n"), strings.Join(s.statements, "\n")))
	}
	w.add(path.Join(w.moduleDir, shimName), "main_test.go", mainSource)
	return modulePath + "/" + shimName, nil
}

const shimSource = `package suites

import (
"testing"
"testing/treemark"
%s
)

var _ *testing.M
var _ treemark.Suite

func init() {
%s
}
`

const mainSource = `package suites

import (
"testing"
"testing/treemark"
)

func TestMain(m *testing.M) { treemark.Main(m) }
`

// A suite is the text of what go test would list in a package's main function.
type suite struct {
	tests, benchmarks, fuzz, examples, main string
}

func (w *writer) addSuite(into *shim, pkg *reach.Package, name string) error {
	var s suite
	for _, part := range []struct {
		name, path string
		files      []*reach.File
	}{{name, pkg.Path, pkg.Own}, {name + "x", pkg.Path + w.externalSuffix(pkg), pkg.External}} {
		before := s
		for _, file := range part.files {
			source, err := w.read(file)
			if err != nil {
				return err
			}
			if err := s.addFile(part.name, source); err != nil {
				return fmt.Errorf("%s: %w", file.Path, err)
			}
		}
		if s == before {
			part.name = "_"
		}
		if len(part.files) > 0 || part.path == pkg.Path && len(pkg.Sources) > 0 {
			into.imports = append(into.imports, fmt.Sprintf("%s %q", part.name, part.path))
		}
	}
	into.statements = append(into.statements, fmt.Sprintf(`treemark.Add(%q, func() treemark.Suite { return treemark.Suite{
Tests: []testing.InternalTest{%s}, Benchmarks: []testing.InternalBenchmark{%s},
Fuzz: []testing.InternalFuzzTarget{%s}, Examples: []testing.InternalExample{%s}, Main: %s} })`,
		pkg.Path, s.tests, s.benchmarks, s.fuzz, s.examples, cmp.Or(s.main, "nil")))
	return w.addTests(pkg, pkg.Dir+w.externalSuffix(pkg), pkg.External)
}

// addFile finds tests by the go command's rules. What that would refuse is an error here too.
func (s *suite) addFile(qualifier string, source []byte) error {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	for _, decl := range file.Decls {
		function, ok := decl.(*ast.FuncDecl)
		if !ok || function.Recv != nil {
			continue
		}
		name := function.Name.Name
		entry := fmt.Sprintf("{%q, %s.%s},", name, qualifier, name)
		switch takes := parameterType(function); {
		case name == "TestMain" && takes == "M" && s.main == "":
			s.main = qualifier + "." + name
		case hasPrefix(name, "Test") && takes == "T":
			s.tests += entry
		case hasPrefix(name, "Benchmark") && takes == "B":
			s.benchmarks += entry
		case hasPrefix(name, "Fuzz") && takes == "F":
			s.fuzz += entry
		case hasPrefix(name, "Test"), hasPrefix(name, "Benchmark"), hasPrefix(name, "Fuzz"):
			return fmt.Errorf("%s is not a test that go test would take", name)
		}
	}
	examples := doc.Examples(file)
	slices.SortFunc(examples, func(a, b *doc.Example) int { return a.Order - b.Order })
	for _, e := range examples {
		if e.Output != "" || e.EmptyOutput {
			s.examples += fmt.Sprintf("{%q, %s.Example%s, %q, %t},", "Example"+e.Name, qualifier, e.Name, e.Output, e.Unordered)
		}
	}
	return nil
}

// hasPrefix is true of "Test" and "TestX", and not of "Testify".
func hasPrefix(name, prefix string) bool {
	rest, ok := strings.CutPrefix(name, prefix)
	next, _ := utf8.DecodeRuneInString(rest)
	return ok && !unicode.IsLower(next)
}

// parameterType returns T for a function like func(*testing.T), or "".
func parameterType(function *ast.FuncDecl) string {
	signature := function.Type
	if signature.Params.NumFields() != 1 || signature.Results.NumFields()+signature.TypeParams.NumFields() > 0 {
		return ""
	}
	pointer, ok := signature.Params.List[0].Type.(*ast.StarExpr)
	if !ok {
		return ""
	}
	switch target := pointer.X.(type) {
	case *ast.Ident:
		return target.Name
	case *ast.SelectorExpr:
		return target.Sel.Name
	}
	return ""
}
