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
		AsRoot: s.asRoot, Substituted: s.substituted, Wrappers: s.wrappers, reader: r, inherited: s.stdin,
	}
}

// call follows a simple command. Functions and built-ins change the scope, and programs cannot.
func (r *reader) call(s scope, call *syntax.CallExpr, writes []string) outcome {
	args := r.fields(s, call.Args)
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
		result = r.script(assigned, strings.ReplaceAll(strings.Join(args[1:], " "), separator, " "))
	case "trap":
		if operands := (Syntax{Ordered: true}).Parse(args[1:]).Operands; len(operands) > 1 {
			s.dir = Unknown // It runs later, wherever the shell is by then.
			r.script(s, operands[0])
		}
	case "exit":
		s.unreachable = true
		result = always(s)
	case "shift", "set":
		if args[0] == "shift" || slices.Contains(args, "--") {
			s.args = nil
		}
		result = always(s)
	case "read", "unset", "mapfile", "readarray", "getopts":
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
		moved.dir = r.variable(s, "HOME")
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
