package gosrc

import (
	"go/ast"
	"slices"
)

// usesEveryCancel reports whether each `ctx, cancel := context.WithCancel(…)` is plainly followed
// by a use of cancel, whichever calls return. Vet then need not know which functions never do.
func (r *outliner) usesEveryCancel(file *ast.File) bool {
	if slices.Contains(r.Imports, Import{Name: ".", Path: "context"}) {
		return false
	}
	unused := 0
	ast.Inspect(file, func(node ast.Node) bool {
		if function, isSelector := node.(*ast.SelectorExpr); isSelector && r.makesCancel(function) {
			unused++
		}
		statements := statementsOf(node)
		for i, statement := range statements {
			if cancel := r.assignedCancel(statement); cancel != nil && isSureToUse(cancel, statements[i+1:]) {
				unused--
			}
		}
		return true
	})
	return unused == 0
}

func statementsOf(node ast.Node) []ast.Stmt {
	switch node := node.(type) {
	case *ast.BlockStmt:
		return node.List
	case *ast.CaseClause:
		return node.Body
	case *ast.CommClause:
		return node.Body
	}
	return nil
}

// makesCancel is true of context.WithTimeout, and not of a method or another package's function of that name.
// Vet also takes whatever is called context for that package.
func (r *outliner) makesCancel(function *ast.SelectorExpr) bool {
	qualifier, isIdent := function.X.(*ast.Ident)
	if !isIdent || traitOf(function.Sel.Name)&Cancels == 0 {
		return false
	}
	return qualifier.Name == "context" || slices.Contains(r.Imports, Import{Name: qualifier.Name, Path: "context"})
}

// assignedCancel returns where a statement puts a new cancel function, or nil.
func (r *outliner) assignedCancel(statement ast.Stmt) ast.Expr {
	assignment, isAssignment := statement.(*ast.AssignStmt)
	if !isAssignment || len(assignment.Lhs) != 2 {
		return nil
	}
	call, isCall := assignment.Rhs[0].(*ast.CallExpr)
	if !isCall {
		return nil
	}
	if function, isSelector := call.Fun.(*ast.SelectorExpr); !isSelector || !r.makesCancel(function) {
		return nil
	}
	return assignment.Lhs[1]
}

// isSureToUse reports whether one of the statements uses cancel before any may leave their block.
func isSureToUse(cancel ast.Expr, statements []ast.Stmt) bool {
	variable, isVariable := cancel.(*ast.Ident)
	if !isVariable {
		return true // Vet does not follow a field or an element.
	}
	for _, statement := range statements {
		if slices.ContainsFunc(operandsOf(statement), func(x ast.Expr) bool { return isName(x, variable.Name) }) {
			return true
		}
		if mayLeaveOrHide(statement, variable.Name) {
			return false
		}
	}
	return false
}

// operandsOf lists what a simple statement calls, passes, stores or returns.
func operandsOf(statement ast.Stmt) []ast.Expr {
	switch statement := statement.(type) {
	case *ast.DeferStmt:
		return slices.Concat(statement.Call.Args, []ast.Expr{statement.Call.Fun})
	case *ast.ExprStmt:
		if call, isCall := statement.X.(*ast.CallExpr); isCall {
			return slices.Concat(call.Args, []ast.Expr{call.Fun})
		}
	case *ast.AssignStmt:
		return statement.Rhs
	case *ast.ReturnStmt:
		return statement.Results
	}
	return nil
}

func isName(node ast.Node, name string) bool {
	ident, isIdent := node.(*ast.Ident)
	return isIdent && ident.Name == name
}

// mayLeaveOrHide reports whether a statement may leave its block, or give a name another meaning.
func mayLeaveOrHide(statement ast.Stmt, name string) (found bool) {
	ast.Inspect(statement, func(node ast.Node) bool {
		switch node.(type) {
		case *ast.ReturnStmt, *ast.BranchStmt:
			found = true
		case *ast.FuncLit:
			return false
		}
		found = found || isName(node, name)
		return !found
	})
	return found
}
