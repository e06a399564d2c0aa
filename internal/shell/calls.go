package shell

import (
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (r *reader) command(s scope, args, writes []string) Command {
	return Command{
		Args: args, Dir: s.dir, Stdin: s.stdin, Writes: writes, Env: s.vars,
		AsRoot: s.asRoot, Substituted: s.substituted, Wrappers: s.wrappers,
		reader: r, inherited: s.stdin, managed: s.managed,
	}
}

// call follows a simple command. Functions and built-ins change the scope, and programs cannot.
func (r *reader) call(s scope, call *syntax.CallExpr, writes []string) outcome {
	args := r.fields(s, call.Args)
	s = r.assignDefaults(s, call.Args)
	assigned := r.assign(s, call.Assigns)
	if len(args) > 1 && (args[0] == "builtin" || args[0] == "command" && !strings.HasPrefix(args[1], "-")) {
		r.onlyWrites(s, writes)
		return r.run(s, assigned, args[1:], nil)
	}
	if len(args) == 0 {
		r.onlyWrites(s, writes)
		return always(assigned)
	}
	body := r.functions[args[0]]
	if body == nil {
		return r.run(s, assigned, args, writes)
	}
	r.onlyWrites(s, writes)
	assigned.args = args[1:]
	// The function may have returned early, so what it changes is in doubt.
	after := either(s, r.list(assigned, []*syntax.Stmt{body}).any())
	after.args = s.args
	return always(after)
}

func (r *reader) run(s, assigned scope, args, writes []string) outcome {
	result := always(s)
	switch args[0] {
	case "cd", "pushd", "popd":
		result = r.changeDir(s, args)
	case "eval":
		result = r.script(assigned, strings.Join(args[1:], " "))
	case "trap":
		if operands := (Syntax{Ordered: true}).Parse(args[1:]).Operands; len(operands) > 1 {
			s.dir = Unknown // It runs later, wherever the shell is by then.
			r.script(s, operands[0])
		}
	case "exit":
		s.unreachable = true
		result = always(s)
	case "shift", "set":
		s.args = positionalAfter(s.args, args)
		result = always(s)
	case "unset":
		if options := (Syntax{}).Parse(args[1:]); !options.Has("f") {
			for _, name := range options.Operands {
				s = s.set(name, "")
			}
		}
		result = always(s)
	case "read", "mapfile", "readarray", "getopts":
		for _, name := range args[1:] {
			s = s.set(name, Unknown)
		}
		result = always(s)
	default:
		r.launch(r.command(assigned, args, writes))
		return result
	}
	r.onlyWrites(s, writes)
	return result
}

// positionalAfter returns $1 and on after a call of set or shift, or nil if they are not known.
func positionalAfter(before, call []string) []string {
	if call[0] == "shift" {
		if len(call) > 1 || len(before) == 0 || !Known(before[0]) {
			return nil
		}
		return before[1:]
	}
	options := Syntax{Options: "o=", Ordered: true}.Parse(call[1:])
	if options.Dashes < 0 && (len(options.Operands) == 0 || strings.HasPrefix(options.Operands[0], "+")) {
		return before
	}
	return append([]string{}, options.Operands...)
}

func (r *reader) changeDir(s scope, args []string) outcome {
	options := Syntax{Ordered: true}.Parse(args[1:])
	moved := s
	moved.dir, moved.previous = Unknown, s.dir
	switch operands := options.Operands; {
	case args[0] == "popd":
		if n := len(s.stack); n > 0 && len(args) == 1 {
			moved.dir, moved.stack = s.stack[n-1], s.stack[:n-1]
		}
	case len(operands) == 0 && args[0] == "cd":
		moved.dir = r.variable(s, "HOME").String()
	case len(operands) != 1 || options.Has("n"):
	case operands[0] == "-":
		if s.previous != "" {
			moved.dir = s.previous
		}
	case !strings.ContainsAny(operands[0], "*?") && s.vars["CDPATH"] == "":
		moved.dir = Join(s.dir, operands[0])
	}
	if args[0] == "pushd" {
		moved.stack = append(slices.Clip(s.stack), s.dir)
	}
	if !Known(moved.dir) {
		moved.dir = Unknown
	} else if info, err := os.Stat(moved.dir); err == nil && info.IsDir() {
		return succeeds(moved)
	}
	return outcome{ok: moved, failed: s}
}
