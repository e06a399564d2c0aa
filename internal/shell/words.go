package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// separator marks where the shell would split a word. No argument can hold it.
const separator = "\x00"

// fields expands words into arguments, following the substitutions in them.
func (r *reader) fields(s scope, words []*syntax.Word) (args []string) {
	for _, word := range words {
		parts := strings.Split(r.expand(s, word), separator)
		if len(parts) > 1 {
			parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
		}
		for _, part := range parts {
			if hasBraces(word) {
				args = append(args, r.alternatives(part, 0)...)
			} else {
				args = append(args, part)
			}
		}
	}
	return args
}

func hasBraces(word *syntax.Word) bool {
	return slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
		literal, ok := part.(*syntax.Lit)
		return ok && strings.Contains(literal.Value, "{")
	})
}

// alternatives expands a{b,c}. Nested braces and ranges become unknown.
func (r *reader) alternatives(word string, depth int) (words []string) {
	before, rest, _ := strings.Cut(word, "{")
	list, after, closed := strings.Cut(rest, "}")
	r.steps++
	r.expanded += len(word)
	switch {
	case !closed || !strings.Contains(list, ",") && !strings.Contains(list, ".."):
		return []string{word}
	case !strings.Contains(list, ",") || strings.Contains(list, "{") || depth > 3 || !r.withinLimits():
		return []string{before + Unknown}
	}
	for item := range strings.SplitSeq(list, ",") {
		if r.withinLimits() {
			words = append(words, r.alternatives(before+item+after, depth+1)...)
		}
	}
	return words
}

// text expands a word where the shell does not split it.
func (r *reader) text(s scope, word *syntax.Word) string {
	if word == nil {
		return ""
	}
	return r.parts(s, word.Parts, func(value string) string { return value })
}

func (r *reader) expand(s scope, word *syntax.Word) string {
	return r.parts(s, word.Parts, func(value string) string {
		if value == "" {
			return separator
		}
		return strings.NewReplacer(" ", separator, "\t", separator, "\n", separator).Replace(value)
	})
}

// parts joins the parts of a word. What is expanded outside quotes goes through split.
func (r *reader) parts(s scope, parts []syntax.WordPart, split func(string) string) string {
	var text strings.Builder
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			value := part.Value
			if i == 0 && (value == "~" || strings.HasPrefix(value, "~/")) {
				text.WriteString(r.variable(s, "HOME"))
				value = value[1:]
			}
			text.WriteString(unescape(value, ""))
		case *syntax.SglQuoted:
			if part.Dollar {
				text.WriteString(cEscapes(part.Value))
			} else {
				text.WriteString(part.Value)
			}
		case *syntax.DblQuoted:
			text.WriteString(r.quoted(s, part.Parts, "$`\"\\"))
		default:
			value := r.value(s, part)
			if parameter, ok := part.(*syntax.ParamExp); len(parts) == 1 || value != "" || !ok || parameter.Param == nil {
				value = split(value)
			}
			text.WriteString(value)
		}
	}
	return text.String()
}

// quoted expands what stands in double quotes or in a here-document.
func (r *reader) quoted(s scope, parts []syntax.WordPart, escapable string) string {
	var text strings.Builder
	for _, part := range parts {
		if literal, ok := part.(*syntax.Lit); ok {
			text.WriteString(unescape(literal.Value, escapable))
		} else {
			text.WriteString(r.value(s, part))
		}
	}
	return text.String()
}

func (r *reader) heredoc(s scope, redirection *syntax.Redirect) string {
	switch delimiter := redirection.Word.Lit(); {
	case redirection.Hdoc == nil:
		return ""
	case delimiter == "" || strings.Contains(delimiter, `\`):
		return redirection.Hdoc.Lit()
	default:
		return r.quoted(s, redirection.Hdoc.Parts, "$`\\")
	}
}

// unescape takes the backslash from before the escapable characters, which "" says are all.
func unescape(text, escapable string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	plain := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (escapable == "" || strings.IndexByte(escapable, text[i+1]) >= 0) {
			i++
		}
		plain = append(plain, text[i])
	}
	return string(plain)
}

func cEscapes(text string) string {
	return strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\t`, "\t", `\'`, `'`, `\"`, `"`).Replace(text)
}

func (r *reader) value(s scope, part syntax.WordPart) string {
	value := Unknown
	switch part := part.(type) {
	case *syntax.CmdSubst:
		if r.substitute(s, part.Stmts); len(part.Stmts) == 1 {
			value = strings.TrimRight(r.output(s, part.Stmts[0]), "\n")
		}
	case *syntax.ParamExp:
		if r.within(s, part); isPlain(part) {
			value = r.variable(s, part.Param.Value)
		}
	default:
		r.within(s, part)
	}
	if r.expanded += len(value); !r.withinLimits() {
		return Unknown
	}
	return value
}

// isPlain reports whether an expansion gives the variable's value as it is.
func isPlain(p *syntax.ParamExp) bool {
	onlyRequired := p.Exp == nil || p.Exp.Op == syntax.ErrorUnset || p.Exp.Op == syntax.ErrorUnsetOrNull
	return p.Param != nil && onlyRequired && !p.Excl && !p.Length && !p.IsSet &&
		p.Flags == nil && p.Index == nil && p.Slice == nil && p.Repl == nil && p.Modifiers == nil
}

func (r *reader) variable(s scope, name string) string {
	if value, ok := s.vars[name]; ok {
		return value
	}
	position, err := strconv.Atoi(name)
	switch {
	case name == "HOME" && r.home != "":
		return r.home
	case name == "PWD":
		return s.dir
	case s.args != nil && (name == "@" || name == "*"):
		return strings.Join(s.args, separator) + separator
	case err == nil && position >= 1 && position <= len(s.args):
		return s.args[position-1]
	}
	return Unknown
}

func (r *reader) substitute(s scope, statements []*syntax.Stmt) {
	s.substituted = true
	r.list(s, statements)
}

// output returns what a statement that has been followed prints, where that is plain to see.
func (r *reader) output(s scope, statement *syntax.Stmt) string {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return Unknown
	}
	// Its substitutions are expanded a second time, which the listener must not hear.
	listener := r.listener
	r.listener = deaf{listener}
	defer func() { r.listener = listener }()
	s, _ = r.redirect(r.assign(s, call.Assigns), statement.Redirs)
	c := r.command(s, r.fields(s, call.Args), nil)
	switch program := c.Program(); {
	case program == "pwd":
		return s.dir
	case program == "which" && len(c.Args) == 2, program == "command" && len(c.Args) == 3 && c.Args[1] == "-v":
		return Unknown + "/" + c.Args[len(c.Args)-1]
	case program == "cat" && len(c.Args) == 1 && c.Stdin != "":
		return c.Stdin
	case program == "echo":
		return strings.Join(echoOptions.Parse(c.Args[1:]).Operands, " ") + "\n"
	case program == "printf" && len(c.Args) == 2:
		return cEscapes(c.Args[1])
	case program == "printf" && len(c.Args) > 2 && (c.Args[1] == "%s" || c.Args[1] == `%s\n`):
		return strings.Join(c.Args[2:], cEscapes(c.Args[1][2:]))
	}
	return listener.Output(c)
}

var echoOptions = Syntax{Ordered: true}

type deaf struct{ Listener }

func (deaf) Command(Command) {}
