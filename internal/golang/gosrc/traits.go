package gosrc

import (
	"bytes"
	"cmp"
	"go/ast"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Traits says what some code may do that rules out a shortcut. Each is guessed
// from names alone, and errs toward yes.
type Traits uint8

// The traits.
const (
	// SeesLines means that it may learn the file and line of other code.
	SeesLines Traits = 1 << iota
	// SeesPackagePaths means that it may learn the import path of a function or a type.
	SeesPackagePaths
	// CountsAllocations means that it may notice what the compiler inlines.
	CountsAllocations
	// Cancels means that vet's verdict on it may depend on which functions never return.
	Cancels
	// LinksByName means that it reaches declarations without mentioning them.
	LinksByName
	// ConcernsBinary means that it sets, or asks for, what a binary says of itself.
	ConcernsBinary
	// Renumbers means that it has line directives.
	Renumbers
)

func traitOf(name string) Traits {
	switch name {
	case "Caller", "Callers", "CallersFrames", "Stack", "PrintStack", "FuncForPC":
		return SeesLines | SeesPackagePaths
	case "Lshortfile", "Llongfile", "AddSource", "Source", "pprof":
		return SeesLines
	case "PkgPath":
		return SeesPackagePaths
	case "AllocsPerRun", "AllocsPerOp", "AllocedBytesPerOp", "Mallocs", "TotalAlloc":
		return CountsAllocations
	case "WithCancel", "WithCancelCause", "WithTimeout", "WithTimeoutCause", "WithDeadline", "WithDeadlineCause":
		return Cancels
	case "//go:linkname":
		return LinksByName
	case "//go:debug", "ReadBuildInfo":
		return ConcernsBinary
	}
	return 0
}

// traitInFile is [traitOf] without the everyday names that cannot be the standard library's in this file.
func (r *outliner) traitInFile(name string) Traits {
	if slices.Contains(r.Imports, Import{Name: name, Path: "runtime/pprof"}) {
		return SeesLines
	}
	switch name {
	case "Caller", "Callers", "Stack", "PrintStack":
		if !r.imports(givesStacks) {
			return 0
		}
	case "Source": // A method of slog.Record, which a file can call without that import.
		isSlog := func(importPath string) bool { return importPath == "log/slog" }
		if !r.imports(isSlog) && !bytes.Contains(r.source, []byte(".Source(")) {
			return 0
		}
	}
	return traitOf(name)
}

func (r *outliner) imports(isWanted func(importPath string) bool) bool {
	return slices.ContainsFunc(r.Imports, func(imported Import) bool { return isWanted(imported.Path) })
}

func givesStacks(importPath string) bool {
	return importPath == "runtime" || importPath == "runtime/debug"
}

// seesLines is [SeesLines] for a package from outside the tree, which is not parsed.
func seesLines(importPath string, source []byte) bool {
	// These ask only in order to word a failure.
	if strings.HasPrefix(importPath, "github.com/stretchr/testify/") || strings.HasPrefix(importPath, "github.com/google/go-cmp/") {
		return false
	}
	file, err := parseImports(source)
	if err != nil || calls(file, source, givesStacks, "Caller Stack PrintStack") {
		return true
	}
	signs := []string{".FileLine", "Lshortfile", "Llongfile", "AddSource", "pprof.", `/pprof"`}
	if bytes.Contains(source, []byte(`"log/slog"`)) {
		signs = append(signs, ".Source(")
	}
	return slices.ContainsFunc(signs, func(sign string) bool { return bytes.Contains(source, []byte(sign)) })
}

// areInert reports whether working out some values can neither fail nor change anything.
func (r *outliner) areInert(values []ast.Expr) bool {
	return !slices.ContainsFunc(values, func(value ast.Expr) bool { return !r.isInert(value) })
}

func (r *outliner) isInert(value ast.Expr) bool {
	switch value := value.(type) {
	case *ast.BasicLit, *ast.Ident, *ast.FuncLit:
		return true
	case *ast.CompositeLit:
		return r.areInert(value.Elts)
	case *ast.KeyValueExpr:
		return r.isInert(value.Key) && r.isInert(value.Value)
	case *ast.ParenExpr:
		return r.isInert(value.X)
	case *ast.UnaryExpr:
		return value.Op != token.ARROW && r.isInert(value.X)
	case *ast.BinaryExpr:
		cannotPanic := value.Op == token.ADD || value.Op == token.SUB || value.Op == token.MUL || value.Op == token.OR
		return cannotPanic && r.isInert(value.X) && r.isInert(value.Y)
	case *ast.SelectorExpr:
		return r.importedAs(value.X) != ""
	case *ast.CallExpr:
		return len(value.Args) == 1 && r.isInertCall(value.Fun, value.Args[0])
	}
	return false
}

// isInertCall knows errors.New("…"), []byte("…") and (*T)(nil).
func (r *outliner) isInertCall(function, argument ast.Expr) bool {
	switch function := function.(type) {
	case *ast.SelectorExpr:
		return r.importedAs(function.X) == "errors" && function.Sel.Name == "New" && r.isInert(argument)
	case *ast.ArrayType:
		return function.Len == nil && r.isInert(argument)
	case *ast.ParenExpr:
		_, isPointer := function.X.(*ast.StarExpr)
		name, isName := argument.(*ast.Ident)
		return isPointer && isName && name.Name == "nil"
	}
	return false
}

// importedAs returns the path of the import that an expression plainly names, or "".
func (r *outliner) importedAs(x ast.Expr) string {
	name, ok := x.(*ast.Ident)
	for _, imported := range r.Imports {
		if ok && cmp.Or(imported.Name, path.Base(imported.Path)) == name.Name {
			return imported.Path
		}
	}
	return ""
}

// mayBeAny reports whether the type after a parameter's dots may be the empty interface.
func mayBeAny(element ast.Expr) bool {
	switch element := element.(type) {
	case nil, *ast.StarExpr, *ast.FuncType, *ast.ArrayType, *ast.MapType:
		return false
	case *ast.Ident:
		return element.Name != "string" && element.Name != "int"
	}
	return true
}

// mayBeHuge reports whether an array's length is anything but a small number.
func mayBeHuge(length ast.Expr) bool {
	switch length := length.(type) {
	case nil, *ast.Ellipsis:
		return false
	case *ast.BasicLit:
		size, err := strconv.ParseInt(length.Value, 0, 32)
		return err != nil || size > 1<<16
	}
	return true
}

func receiverName(x ast.Expr) string {
	name := ""
	ast.Inspect(x, func(node ast.Node) bool {
		if ident, ok := node.(*ast.Ident); ok && name == "" {
			name = ident.Name
		}
		return name == ""
	})
	return name
}
