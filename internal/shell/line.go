package shell

import (
	"errors"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Line is a command line for sh, from treemark.toml.
type Line struct {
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
		if name := parameterName(node); name == "@" || name == "*" {
			line.takesArgs = true
		}
		return true
	})
	return line, nil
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
