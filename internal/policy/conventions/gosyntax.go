package conventions

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/treemark/treemark/glob"
)

// goSyntax is a parsed Go file, or as much of it as would parse.
type goSyntax struct {
	*ast.File
	positions *token.FileSet
	// imports holds the imported paths by the name that the file uses for them.
	imports   map[string][]string
	faultLine int
}

func parseGo(text string) *goSyntax {
	g := &goSyntax{positions: token.NewFileSet(), imports: map[string][]string{}}
	var err error
	// Without AllErrors the parser gives up on the whole file at the tenth fault.
	g.File, err = parser.ParseFile(g.positions, "", text, parser.AllErrors|parser.ParseComments)
	if faults, ok := errors.AsType[scanner.ErrorList](err); ok {
		g.faultLine = max(faults[0].Pos.Line, 1)
	}
	for _, spec := range g.Imports {
		name := packageName(importPath(spec))
		if spec.Name != nil {
			name = spec.Name.Name
		}
		g.imports[name] = append(g.imports[name], importPath(spec))
	}
	return g
}

func importPath(spec *ast.ImportSpec) string {
	imported, _ := strconv.Unquote(spec.Path.Value)
	return imported
}

// packageName is the name that convention gives the package at a path.
func packageName(imported string) string {
	name := path.Base(imported)
	if version, ok := strings.CutPrefix(name, "v"); ok && version != "" && strings.Trim(version, "0123456789") == "" &&
		version != "1" {
		name = path.Base(path.Dir(imported))
	}
	name = strings.TrimPrefix(name, "go-")
	if end := strings.IndexAny(name, ".-"); end > 0 {
		name = name[:end]
	}
	return name
}

func (r *Rule) describeGo() string {
	var parts []string
	for i, names := range [][]string{r.ForbidCall, r.ForbidImport, r.ForbidDiscard} {
		if len(names) > 0 {
			parts = append(parts, "do not "+[]string{"call", "import",
				"discard the result of"}[i]+" "+strings.Join(names, " or "))
		}
	}
	if slices.Contains(r.ForbidDiscard, "*") {
		parts[len(parts)-1] = "do not discard the result of a call"
	}
	return strings.Join(parts, "; ")
}

// mayBreak rules a file out by its text, which costs far less than parsing it.
func (r *Rule) mayBreak(text string) bool {
	mentioned := func(name string) bool {
		name = strings.TrimSuffix(name, "/...")
		if strings.ContainsAny(name, `?[{\`) {
			return true
		}
		name, _, _ = strings.Cut(name[strings.LastIndexByte(name, '.')+1:], "*")
		return strings.Contains(text, strings.TrimSuffix(name, "/"))
	}
	return slices.ContainsFunc(slices.Concat(r.ForbidCall, r.ForbidImport, r.ForbidDiscard), mentioned)
}

func (r *Rule) findInGo(f *file) (lines []int) {
	if !r.mayBreak(f.text) {
		return nil
	}
	if f.syntax == nil {
		f.syntax = parseGo(f.text)
	}
	g := f.syntax
	if ast.IsGenerated(g.File) {
		return nil
	}
	note := func(broken bool, at token.Pos) {
		if broken {
			lines = append(lines, g.positions.PositionFor(at, false).Line) // false: ignore //line
		}
	}
	discards := func(values []ast.Expr, count int, target func(int) ast.Expr) {
		for i := range count {
			if name, ok := target(i).(*ast.Ident); ok && name.Name == "_" && len(values) > 0 {
				call, ok := ast.Unparen(values[min(i, len(values)-1)]).(*ast.CallExpr)
				note(ok && g.calls(call, r.ForbidDiscard), name.Pos())
			}
		}
	}
	ast.Inspect(g.File, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.ImportSpec:
			note(slices.ContainsFunc(r.ForbidImport, func(pattern string) bool {
				return glob.Exactly(strings.Replace(pattern, "/...", "/**", 1), importPath(node))
			}), node.Pos())
		case *ast.CallExpr:
			note(g.calls(node, r.ForbidCall), node.Lparen)
		case *ast.AssignStmt:
			discards(node.Rhs, len(node.Lhs), func(i int) ast.Expr { return node.Lhs[i] })
		case *ast.ValueSpec:
			if node.Type == nil { // With a type, it asserts an interface at compile time.
				discards(node.Values, len(node.Names), func(i int) ast.Expr { return node.Names[i] })
			}
		}
		return true
	})
	slices.Sort(lines)
	return slices.Compact(lines)
}

// calls reports whether a call is of one of the named functions.
func (g *goSyntax) calls(call *ast.CallExpr, patterns []string) bool {
	if len(patterns) == 0 {
		return false
	}
	for _, name := range g.namesOf(call.Fun) {
		if slices.ContainsFunc(patterns, func(pattern string) bool { return glob.Exactly(pattern, name) }) {
			return true
		}
	}
	return false
}

// namesOf returns each name by which a rule may know a function. Those that
// hold a space can be matched only by a star.
func (g *goSyntax) namesOf(function ast.Expr) (names []string) {
	qualified := func(localName, function string) {
		for _, imported := range g.imports[localName] {
			names = append(names, imported+"."+function, packageName(imported)+"."+function)
		}
	}
	switch function := ast.Unparen(function).(type) {
	case *ast.IndexExpr:
		return g.namesOf(function.X)
	case *ast.IndexListExpr:
		return g.namesOf(function.X)
	case *ast.FuncLit, *ast.CallExpr:
		return []string{" "}
	case *ast.Ident:
		if function.Obj != nil && g.Scope.Lookup(function.Name) != function.Obj {
			return []string{" "} // a local variable that hides the function
		}
		names = append(names, function.Name)
		qualified(".", function.Name)
	case *ast.SelectorExpr:
		names = append(names, " ."+function.Sel.Name)
		if receiver, ok := function.X.(*ast.Ident); ok && receiver.Obj == nil {
			names = append(names, receiver.Name+"."+function.Sel.Name)
			qualified(receiver.Name, function.Sel.Name)
		}
	}
	return names
}
