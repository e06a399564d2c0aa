package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

func scalar(value string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

func array(items []string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.Indexed, List: append([]string{}, items...)}
}

// variable returns a parameter's value. One that the line has not set is unknown.
func (r *reader) variable(s scope, name string) expand.Variable {
	if items, ok := s.array(name); ok {
		return array(items)
	}
	if value, ok := s.vars[name]; ok {
		return scalar(value)
	}
	// An unknown argument may have been split into any number.
	counted := s.args != nil && Known(strings.Join(s.args, ""))
	position, _ := strconv.Atoi(name)
	switch {
	case name == "HOME" && r.home != "":
		return scalar(r.home)
	case name == "PWD", name == "HOME +": // Package expand asks so for ~+.
		return scalar(s.dir)
	case (name == "@" || name == "*") && s.args == nil:
		return array([]string{Unknown})
	case name == "@" || name == "*":
		return array(s.args)
	case name == "#" && counted:
		return scalar(strconv.Itoa(len(s.args)))
	case position > len(s.args) && counted:
		return expand.Variable{}
	case position >= 1 && position <= len(s.args):
		return scalar(s.args[position-1])
	}
	return scalar(Unknown)
}

// resolveParameter returns a plain variable as it is, and otherwise one that holds the operator's result.
func (e *expansion) resolveParameter(original *syntax.ParamExp) syntax.WordPart {
	p := *original
	if p.Param == nil || p.Flags != nil || p.Modifiers != nil || p.IsSet || p.Width || p.Param.Value == "LINENO" {
		e.within(e.scope, original)
		return e.standIn(Unknown)
	}
	e.resolveOperands(&p)
	hasOperator := p.Excl || p.Length || p.Slice != nil || p.Repl != nil || p.Exp != nil
	if !hasOperator && (p.Index == nil || isEveryItem(p.Index)) {
		return &p
	}
	e.sawUnknown = false
	before := e.Get(p.Param.Value)
	if e.sawUnknown || isUndecided(&p, before) {
		return e.standIn(Unknown)
	}
	if p.Repl != nil {
		// Each character could become a copy of the replacement.
		size := len(before.Str) + len(strings.Join(before.List, " "))
		e.expanded += size * len(e.join(expand.Literal, p.Repl.With))
	}
	if !e.withinLimits() {
		return e.standIn(Unknown)
	}
	value := e.join(expand.Literal, &syntax.Word{Parts: []syntax.WordPart{&p}})
	if e.sawUnknown && !choosesValue(&p) {
		value = Unknown
	}
	return e.standIn(value)
}

// resolveOperands follows the substitutions in what comes after a parameter's name.
func (e *expansion) resolveOperands(p *syntax.ParamExp) {
	arithmetic := []syntax.ArithmExpr{p.Index}
	if p.Slice != nil {
		arithmetic = append(arithmetic, p.Slice.Offset, p.Slice.Length)
	}
	for _, expression := range arithmetic {
		if expression != nil {
			e.within(e.scope, expression)
		}
	}
	if p.Repl != nil {
		with := withoutBackslashes(e.resolve(p.Repl.With))
		p.Repl = &syntax.Replace{All: p.Repl.All, Orig: e.resolve(p.Repl.Orig), With: with}
	}
	if p.Exp == nil {
		return
	}
	p.Exp = &syntax.Expansion{Op: p.Exp.Op, Word: e.resolve(p.Exp.Word)}
	switch p.Exp.Op {
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull: // If the line goes on, it has the value as it is.
		p.Exp = nil
	case syntax.AssignUnset: // [reader.assignDefaults] does the assigning.
		p.Exp.Op = syntax.DefaultUnset
	case syntax.AssignUnsetOrNull:
		p.Exp.Op = syntax.DefaultUnsetOrNull
	}
	if choosesValue(p) {
		p.Exp.Word = withoutBackslashes(p.Exp.Word)
	}
}

// isUndecided reports whether the result hangs on a variable being unset and not just empty,
// which a scope does not tell apart.
func isUndecided(p *syntax.ParamExp, value expand.Variable) bool {
	asks := p.Exp != nil && (p.Exp.Op == syntax.DefaultUnset || p.Exp.Op == syntax.AlternateUnset)
	return asks && value.Kind == expand.String && value.Str == "" && syntax.ValidName(p.Param.Value)
}

// choosesValue reports whether the operator gives either the value or its operand, unchanged.
func choosesValue(p *syntax.ParamExp) bool {
	choosers := []syntax.ParExpOperator{
		syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AlternateUnset, syntax.AlternateUnsetOrNull,
	}
	return p.Exp != nil && p.Index == nil && !p.Excl && slices.Contains(choosers, p.Exp.Op)
}

func isEveryItem(index syntax.ArithmExpr) bool {
	word, ok := index.(*syntax.Word)
	return ok && (word.Lit() == "@" || word.Lit() == "*")
}

func assignsDefault(p *syntax.ParamExp) bool {
	return p.Param != nil && p.Exp != nil && (p.Exp.Op == syntax.AssignUnset || p.Exp.Op == syntax.AssignUnsetOrNull)
}

// assignDefaults returns the scope after each ${NAME:=VALUE} in words that have been followed.
func (r *reader) assignDefaults(s scope, words []*syntax.Word) scope {
	for _, word := range words {
		syntax.Walk(word, func(node syntax.Node) bool {
			p, ok := node.(*syntax.ParamExp)
			if ok && assignsDefault(p) {
				defer r.mute()()
				s = s.set(p.Param.Value, r.text(s, &syntax.Word{Parts: []syntax.WordPart{p}}))
			}
			_, isSubshell := node.(*syntax.Stmt)
			return !isSubshell
		})
	}
	return s
}

func (r *reader) assign(s scope, assignments []*syntax.Assign) scope {
	for _, assignment := range assignments {
		switch {
		case assignment.Name == nil: // as in export "NAME=value"
			if name, value, assigns := strings.Cut(r.text(s, assignment.Value), "="); assigns {
				s = s.set(name, value)
			}
		case assignment.Naked:
			r.within(s, assignment)
		case assignment.Index != nil:
			r.within(s, assignment)
			s = s.set(assignment.Name.Value, Unknown)
		case assignment.Array != nil:
			s = r.assignArray(s, assignment)
		default:
			value := r.text(s, assignment.Value)
			if assignment.Append {
				value = r.variable(s, assignment.Name.Value).String() + value
				r.expanded += len(value)
			}
			s = s.set(assignment.Name.Value, value)
		}
	}
	return s
}

func (r *reader) assignArray(s scope, assignment *syntax.Assign) scope {
	name := assignment.Name.Value
	var items []string
	if before, isArray := s.array(name); assignment.Append && isArray {
		items = before
	} else if assignment.Append {
		items = []string{r.variable(s, name).String()}
	}
	for _, element := range assignment.Array.Elems {
		if element.Index != nil || element.Value == nil {
			r.within(s, element)
			items = append(items, Unknown)
		} else {
			items = append(items, r.fields(s, []*syntax.Word{element.Value})...)
		}
	}
	r.expanded += len(strings.Join(items, " "))
	return s.setArray(name, items)
}
