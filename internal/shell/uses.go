package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// Uses is what can be told of a line's inputs by reading it.
type Uses struct {
	Programs  []string // what it starts, wrappers included and the shell's built-ins aside
	Words     []string // its words that are known, some of which may name files
	Variables []string // the variables that it expands
}

// Uses follows the line, through wrappers and nested shells.
func (l *Line) Uses() Uses {
	var c collector
	r := &reader{listener: &c, functions: map[string]*syntax.Stmt{}}
	r.onScript = func(file *syntax.File) {
		syntax.Walk(file, func(node syntax.Node) bool {
			if name := parameterName(node); syntax.ValidName(name) {
				addOnce(&c.Variables, name)
			}
			if word, ok := node.(*syntax.Word); ok {
				// A reader of its own keeps the word's substitutions from being heard twice.
				quiet := &reader{listener: deaf{&c}, functions: map[string]*syntax.Stmt{}}
				addOnce(&c.Words, quiet.text(scope{dir: Unknown}, word))
			}
			return true
		})
	}
	r.script(scope{dir: Unknown}, l.text)
	return c.Uses
}

// A collector is the [Listener] behind [Line.Uses].
type collector struct{ Uses }

func (c *collector) Command(command Command) {
	// What a launcher starts need not be on this PATH. The launcher itself is heard too.
	if len(command.Args) == 0 || command.managed {
		return
	}
	for _, program := range append(slices.Clip(command.Wrappers), command.Args[0]) {
		if !isBuiltIn(program) {
			addOnce(&c.Programs, program)
		}
	}
}

func (*collector) Output(Command) string { return Unknown }

func addOnce(list *[]string, word string) {
	if word != "" && Known(word) && !slices.Contains(*list, word) {
		*list = append(*list, word)
	}
}

// parameterName returns the name that a node expands, or "".
func parameterName(node syntax.Node) string {
	if expansion, ok := node.(*syntax.ParamExp); ok && expansion.Param != nil {
		return expansion.Param.Value
	}
	return ""
}

func isBuiltIn(word string) bool {
	switch word {
	case ":", ".", "[", "break", "cd", "command", "continue", "echo", "eval", "exec", "exit", "export", "false", "kill",
		"printf", "pwd", "read", "return", "set", "shift", "test", "trap", "true", "type", "umask", "unset", "wait":
		return true
	}
	return false
}
