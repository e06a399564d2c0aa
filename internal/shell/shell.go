// Package shell reads the command lines of treemark.toml, and quotes words
// for the commands that Treemark prints.
package shell

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// A Line is a command line for sh, with what can be told from reading it.
type Line struct {
	Programs  []string // what it starts, shell built-ins aside
	Words     []string // its literal words, some of which may name files
	Variables []string // the variables that it expands

	text      string
	end       int // where the last command ends, before any comment
	takesArgs bool
}

// Parse reads a command line.
func Parse(text string) (*Line, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return nil, err
	}
	if len(file.Stmts) == 0 {
		return nil, errors.New("it holds no command")
	}
	line := &Line{text: text, end: len(text)}
	if last := file.Stmts[len(file.Stmts)-1].Cmd; last != nil {
		line.end = int(last.End().Offset())
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			line.addPrograms(node.Args)
		case *syntax.Word:
			if word := literal(node.Parts); word != "" {
				line.Words = append(line.Words, word)
			}
		case *syntax.ParamExp:
			line.addParameter(node.Param)
		}
		return true
	})
	return line, nil
}

func (l *Line) addParameter(name *syntax.Lit) {
	switch {
	case name == nil:
	case name.Value == "@", name.Value == "*":
		l.takesArgs = true
	case syntax.ValidName(name.Value):
		l.Variables = append(l.Variables, name.Value)
	}
}

// addPrograms notes a command's program, and the one that a wrapper starts.
func (l *Line) addPrograms(args []*syntax.Word) {
	for i, arg := range args {
		word := literal(arg.Parts)
		if i > 0 && word != "" && (strings.Contains(word, "=") || strings.ContainsAny(word[:1], "-0123456789")) {
			continue // the wrapper's option, variable or duration
		}
		if word != "" && !isBuiltIn(word) && !slices.Contains(l.Programs, word) {
			l.Programs = append(l.Programs, word)
		}
		if !slices.Contains([]string{"env", "exec", "command", "xargs", "timeout", "nice", "nohup", "time"}, word) {
			return
		}
	}
}

func isBuiltIn(word string) bool {
	switch word {
	case ":", ".", "[", "break", "cd", "command", "continue", "echo", "eval", "exec", "exit", "export", "false", "kill",
		"printf", "pwd", "read", "return", "set", "shift", "test", "trap", "true", "type", "umask", "unset", "wait":
		return true
	}
	return false
}

// literal returns a word's text, or "" if that depends on an expansion.
func literal(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(part.Value)
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			inner := literal(part.Parts)
			if inner == "" {
				return ""
			}
			text.WriteString(inner)
		default:
			return ""
		}
	}
	return text.String()
}

// Command returns the arguments that run the line. Files go where it says
// "$@", or else after its last command. A script of several lines stops at the
// first that fails, so that a later one cannot hide the failure.
func (l *Line) Command(files []string) []string {
	text := l.text
	if len(files) > 0 && !l.takesArgs {
		text = text[:l.end] + ` "$@"` + text[l.end:]
	}
	mode := "-c"
	if strings.Contains(strings.TrimSpace(text), "\n") {
		mode = "-ec"
	}
	args := []string{"sh", mode, text, "sh"}
	for _, file := range files {
		args = append(args, Operand(file))
	}
	return args
}

// Operand keeps a relative path from being read as an option.
func Operand(path string) string {
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}

// Quote makes one word of s, for a command that the user can paste.
func Quote(s string) string {
	quoted, err := syntax.Quote(s, syntax.LangBash)
	if err != nil {
		return strconv.Quote(s)
	}
	return quoted
}

// Plain returns s if it is safe to print as it is, and else in Go's quotes. A
// name then cannot start a new line of output or drive the terminal.
func Plain(s string) string {
	if strings.ContainsFunc(s, func(r rune) bool { return unicode.IsControl(r) || r == utf8.RuneError }) {
		return strconv.Quote(s)
	}
	return s
}

// Inert returns a program's output without the control characters that could
// drive the terminal. Newlines and tabs stay.
func Inert(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}
