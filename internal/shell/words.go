package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// fieldCost is what one argument counts for in maxExpanded, beside its text.
const fieldCost = 64

// An expansion is the work on one word. It first replaces each substitution
// and each operator with a variable that holds its value, so that the listener
// hears a command once and package expand never computes with [Unknown].
type expansion struct {
	*reader
	scope  scope
	values map[string]string // by the name that stands for each
	// sawUnknown is set when package expand has been given an unknown value.
	sawUnknown bool
}

// fields expands words into arguments, following the substitutions in them.
// Patterns are left as they are.
func (r *reader) fields(s scope, words []*syntax.Word) (args []string) {
	for _, word := range words {
		if literal := word.Lit(); literal != "" && !strings.ContainsAny(literal, `\{~`) {
			args = append(args, literal)
			continue
		}
		e := &expansion{reader: r, scope: s}
		args = append(args, e.split(e.resolve(word))...)
	}
	return args
}

func (e *expansion) split(word *syntax.Word) (fields []string) {
	if countBraces(word) > MaxDepth {
		return []string{Unknown}
	}
	for field, err := range expand.FieldsSeq(&expand.Config{Env: e, ExtGlob: true}, word) {
		e.expanded += len(field) + len(word.Parts) + fieldCost
		if err != nil || !e.withinLimits() {
			return []string{Unknown}
		}
		fields = append(fields, field)
	}
	return fields
}

func countBraces(word *syntax.Word) (count int) {
	for _, part := range word.Parts {
		if literal, ok := part.(*syntax.Lit); ok {
			count += strings.Count(literal.Value, "{")
		}
	}
	return count
}

// text expands a word where the shell does not split it.
func (r *reader) text(s scope, word *syntax.Word) string {
	e := &expansion{reader: r, scope: s}
	return e.join(expand.Literal, withoutBackslashes(e.resolve(word)))
}

func (r *reader) heredoc(s scope, redirection *syntax.Redirect) string {
	if redirection.Hdoc == nil {
		return ""
	}
	if delimiter := redirection.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return redirection.Hdoc.Lit() // The delimiter is quoted, so nothing is expanded.
	}
	e := &expansion{reader: r, scope: s}
	return e.join(expand.Document, e.resolve(redirection.Hdoc))
}

// join applies one of package expand's functions. What that rejects is unknown.
func (e *expansion) join(how func(*expand.Config, *syntax.Word) (string, error), word *syntax.Word) (text string) {
	defer func() {
		if recover() != nil { // It panics on some patterns and slices.
			text = Unknown
		}
	}()
	text, err := how(&expand.Config{Env: e}, word)
	if err != nil {
		return Unknown
	}
	return text
}

// withoutBackslashes quotes what a backslash escapes, since [expand.Literal] would keep the backslash.
func withoutBackslashes(word *syntax.Word) *syntax.Word {
	if word == nil {
		return nil
	}
	plain := &syntax.Word{}
	for _, part := range word.Parts {
		literal, ok := part.(*syntax.Lit)
		if !ok {
			plain.Parts = append(plain.Parts, part)
			continue
		}
		for rest := literal.Value; rest != ""; {
			before, after, _ := strings.Cut(rest, `\`)
			escaped := after[:min(len(after), 1)]
			plain.Parts = append(plain.Parts, &syntax.Lit{Value: before})
			if escaped != "" {
				plain.Parts = append(plain.Parts, &syntax.SglQuoted{Value: escaped})
			}
			rest = after[len(escaped):]
		}
	}
	return plain
}

// resolve returns a copy of a word that holds only text and plain variables.
func (e *expansion) resolve(word *syntax.Word) *syntax.Word {
	if word == nil {
		return nil
	}
	resolved := &syntax.Word{}
	for _, part := range word.Parts {
		quoted, ok := part.(*syntax.DblQuoted)
		if !ok || len(quoted.Parts) == 0 {
			resolved.Parts = append(resolved.Parts, e.resolvePart(part))
			continue
		}
		// Package expand splits "$@" only where it has the quotes to itself.
		for _, inner := range quoted.Parts {
			resolved.Parts = append(resolved.Parts, &syntax.DblQuoted{Parts: []syntax.WordPart{e.resolvePart(inner)}})
		}
	}
	return resolved
}

func (e *expansion) resolvePart(part syntax.WordPart) syntax.WordPart {
	switch part := part.(type) {
	case *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted, *syntax.ExtGlob:
		return part
	case *syntax.CmdSubst:
		e.substitute(e.scope, part.Stmts)
		if len(part.Stmts) == 1 {
			return e.standIn(strings.TrimRight(e.output(e.scope, part.Stmts[0]), "\n"))
		}
	case *syntax.ParamExp:
		return e.resolveParameter(part)
	default:
		e.within(e.scope, part)
	}
	return e.standIn(Unknown)
}

// standIn returns a variable that holds value. No script can have one of that name.
func (e *expansion) standIn(value string) syntax.WordPart {
	if e.values == nil {
		e.values = map[string]string{}
	}
	name := "value " + strconv.Itoa(len(e.values))
	e.values[name] = value
	return &syntax.ParamExp{Param: &syntax.Lit{Value: name}}
}

// Get implements [expand.Environ], and counts what it hands out against the limits.
func (e *expansion) Get(name string) expand.Variable {
	if name == "IFS" {
		separators, set := e.scope.vars[name]
		return expand.Variable{Set: set && Known(separators), Kind: expand.String, Str: separators}
	}
	variable := e.variable(e.scope, name)
	if value, ok := e.values[name]; ok {
		variable = scalar(value)
	}
	whole := variable.Str + strings.Join(variable.List, " ")
	e.expanded += len(whole) + 1
	if !e.withinLimits() {
		whole = Unknown
		variable = scalar(Unknown)
	}
	e.sawUnknown = e.sawUnknown || !Known(whole)
	return variable
}

// Each implements [expand.Environ]. Only ${!prefix*} asks, and the inherited names are not known.
func (e *expansion) Each(func(string, expand.Variable) bool) { e.sawUnknown = true }

func (r *reader) substitute(s scope, statements []*syntax.Stmt) {
	s.substituted = true
	r.list(s, statements)
}
