package shell

import (
	"cmp"
	"slices"
	"strings"
)

// A wrapper is a program that starts the command in its arguments.
type wrapper struct {
	options string // as [Syntax] has them
	inert   string // the options with which it starts nothing
	skip    int    // how many operands come before the command
}

func wrapperOf(program string) (wrapper, bool) {
	switch program {
	case "env":
		return wrapper{options: "unset|u= chdir|C= split-string|S= argv0|a= P="}, true
	case "sudo", "doas":
		return wrapper{
			options: "user|u= group|g= host|h= prompt|p= close-from|C= chdir|D= chroot|R= role|r= type|t= " +
				"command-timeout|T= other-user|U= list|l validate|v edit|e",
			inert: "list validate edit",
		}, true
	case "command":
		return wrapper{inert: "v V"}, true
	case "exec":
		return wrapper{options: "a="}, true
	case "time":
		return wrapper{options: "format|f= output|o="}, true
	case "timeout", "gtimeout":
		return wrapper{options: "signal|s= kill-after|k=", skip: 1}, true
	case "nice":
		return wrapper{options: "adjustment|n="}, true
	case "ionice":
		return wrapper{options: "class|c= classdata|n="}, true
	case "stdbuf":
		return wrapper{options: "input|i= output|o= error|e="}, true
	case "caffeinate":
		return wrapper{options: "t= w="}, true
	case "flock":
		return wrapper{options: "timeout|w= conflict-exit-code|E=", skip: 1}, true
	case "taskset", "chrt":
		return wrapper{skip: 1}, true
	case "watch":
		return wrapper{options: "interval|n= exec|x"}, true
	case "xargs", "parallel":
		return wrapper{options: "I= J= replace|i? arg-file|a= delimiter|d= E= eof|e? L= " +
			"max-lines|l? max-args|n= max-procs|P= jobs|j= max-chars|s="}, true
	case "nohup", "setsid", "unbuffer", "chronic", "busybox", "noglob", "nocorrect":
		return wrapper{}, true
	}
	return wrapper{}, false
}

// launch tells the listener of a command, or of what it wraps.
func (r *reader) launch(c Command) {
	program := c.Program()
	if w, ok := wrapperOf(program); ok {
		r.onlyWrites(scope{dir: c.Dir}, c.Writes)
		w.unwrap(c.asWrapper())
		return
	}
	switch program {
	case "sh", "bash", "zsh", "dash", "ksh", "ash", "su":
		if runsScript(c.asWrapper()) {
			r.onlyWrites(scope{dir: c.Dir}, c.Writes)
			return
		}
	case "find":
		followFind(c)
	}
	if l, ok := launcherOf(program); ok {
		l.follow(c)
	}
	r.listener.Command(c)
}

// asWrapper returns the command with its own program among the wrappers of what it starts.
func (c Command) asWrapper() Command {
	c.Wrappers = append(slices.Clip(c.Wrappers), c.Args[0])
	return c
}

func (w wrapper) unwrap(c Command) {
	options := Syntax{Options: w.options, Ordered: true, Abbreviated: true}.Parse(c.Args[1:])
	if options.Has("help", "version") || options.Has(strings.Fields(w.inert)...) || len(options.Operands) < w.skip {
		return
	}
	args, dir := options.Operands[w.skip:], c.Dir
	if options.Has("chdir") {
		dir = Join(dir, options.Value("chdir"))
	}
	switch program := c.Program(); program {
	case "env", "sudo", "doas":
		c.AsRoot = c.AsRoot || program != "env"
		for ; len(args) > 0 && (args[0] == "-" || strings.Contains(args[0], "=")); args = args[1:] {
			name, value, _ := strings.Cut(args[0], "=")
			c.Env = withVariable(c.Env, name, value)
		}
		if options.Has("split-string") {
			c.RunScript(dir, options.Value("split-string")+` "$@"`, append([]string{}, args...)...)
			return
		}
	case "watch":
		if !options.Has("exec") {
			c.RunScript(dir, strings.Join(args, " "))
			return
		}
	case "flock":
		if len(args) == 2 && (args[0] == "-c" || args[0] == "--command") {
			c.RunScript(dir, args[1])
			return
		}
	case "xargs", "parallel":
		placeholder := options.Value("I") + options.Value("J") + options.Value("replace")
		if options.Has("I", "J", "replace") {
			args = fillIn(args, cmp.Or(placeholder, "{}"))
		} else if len(args) > 0 {
			args = append(fillIn(args, "{}"), Unknown)
		}
	}
	if len(args) > 0 {
		c.RunArgs(dir, args)
	}
}

// fillIn makes a placeholder in the arguments unknown.
func fillIn(args []string, placeholder string) (filled []string) {
	for _, arg := range args {
		filled = append(filled, strings.ReplaceAll(arg, placeholder, Unknown))
	}
	return filled
}

// runsScript follows a shell's script, if that is on the line and not in a file.
func runsScript(c Command) bool {
	if c.Program() == "su" {
		script := Syntax{Options: "command|c= shell|s="}.Parse(c.Args[1:]).Value("command")
		c.AsRoot = true
		c.RunScript(Unknown, script)
		return script != ""
	}
	args := slices.Clone(c.Args[1:])
	for i, arg := range args {
		if len(arg) == 2 && arg[0] == '+' { // as in `bash +e -c`
			args[i] = "-" + arg[1:]
		}
	}
	options := Syntax{Options: "o= O= rcfile= init-file=", Ordered: true}.Parse(args)
	switch operands := options.Operands; {
	case options.Has("n", "help", "version"):
	case options.Has("c") && len(operands) > 0:
		c.RunScript(c.Dir, operands[0], operands[min(2, len(operands)):]...)
	case (len(operands) == 0 || options.Has("s") || operands[0] == "-") && c.Stdin != "":
		c.inherited = ""
		c.RunScript(c.Dir, c.Stdin)
	default:
		return false
	}
	return true
}

func followFind(c Command) {
	for args := c.Args; len(args) > 0; args = args[1:] {
		if !slices.Contains([]string{"-exec", "-ok", "-execdir", "-okdir"}, args[0]) {
			continue
		}
		end := slices.IndexFunc(args, func(arg string) bool { return arg == ";" || arg == "+" })
		if end < 2 {
			return
		}
		dir := c.Dir
		if strings.HasSuffix(args[0], "dir") {
			dir = Unknown
		}
		c.RunArgs(dir, fillIn(args[1:end], "{}"))
		args = args[end:]
	}
}
