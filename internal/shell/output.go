package shell

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// output returns what a statement that has been followed prints, where that is plain to see.
func (r *reader) output(s scope, statement *syntax.Stmt) string {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return Unknown
	}
	defer r.mute()() // Its substitutions are expanded a second time.
	s, _ = r.redirect(r.assign(s, call.Assigns), statement.Redirs)
	c := r.command(s, r.fields(s, call.Args), nil)
	switch program := c.Program(); {
	case program == "pwd":
		return s.dir
	case program == "which" && len(c.Args) == 2, program == "command" && len(c.Args) == 3 && c.Args[1] == "-v":
		return Unknown + "/" + c.Args[len(c.Args)-1]
	case program == "dirname" && len(c.Args) == 2 && Known(c.Args[1]):
		return path.Dir(strings.TrimSuffix(c.Args[1], "/"))
	case program == "cat" && len(c.Args) == 1 && c.Stdin != "":
		return c.Stdin
	case program == "echo":
		return echo(c.Args[1:])
	case program == "printf" && len(c.Args) > 1:
		return printf(c.Args[1:])
	}
	return r.listener.Output(c)
}

func echo(args []string) string {
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && strings.Trim(args[0][1:], "neE") == "" {
		args = args[1:]
	}
	return strings.Join(args, " ") + "\n"
}

// printf knows only %s, since other verbs would compute with unknown values, or pad without limit.
func printf(args []string) string {
	if args[0] == "--" && len(args) > 1 {
		args = args[1:]
	}
	format, args := args[0], args[1:]
	if strings.Contains(strings.NewReplacer("%%", "", "%s", "").Replace(format), "%") {
		return Unknown
	}
	var printed strings.Builder
	for printed.Len() <= MaxBytes {
		text, used, err := expand.Format(&expand.Config{}, format, args)
		if err != nil {
			break
		}
		printed.WriteString(text)
		args = args[used:]
		if used == 0 || len(args) == 0 {
			return printed.String()
		}
	}
	return Unknown
}

// mute keeps commands from the listener until the returned function is called.
func (r *reader) mute() (unmute func()) {
	listener := r.listener
	r.listener = deaf{listener}
	return func() { r.listener = listener }
}

type deaf struct{ Listener }

func (deaf) Command(Command) {}
