package shell

import (
	"slices"
	"strings"
)

// A launcher is a version or environment manager that starts the command in its
// arguments, with a PATH of its own.
type launcher struct {
	verbs   string // the subcommands that do so, or "" if it needs none
	options string // as [Syntax] has them; "script" takes a shell line, and "chdir" a directory
	skip    int    // how many operands come before the command
	after   string // if set, the command is all that follows one of these words
}

func launcherOf(program string) (launcher, bool) {
	const python = "chdir|directory= project= with= python|p= extra= group= package= env-file= environment|e="
	const node = "script|call|c= package|p= workspace|w= filter|F= chdir|dir|cwd|C="
	switch program {
	case "mise", "rtx":
		return launcher{verbs: "exec x", options: "script|command|c= chdir|cd|C= env|E= jobs|j=", after: "--"}, true
	case "asdf", "rbenv", "pyenv", "nodenv", "goenv", "jenv", "bundle", "aqua", "opam":
		return launcher{verbs: "exec"}, true
	case "direnv", "nvm":
		return launcher{verbs: "exec", skip: 1}, true
	case "fnm":
		return launcher{verbs: "exec", options: "using="}, true
	case "volta":
		return launcher{verbs: "run", options: "node= npm= yarn= pnpm= env="}, true
	case "rustup":
		return launcher{verbs: "run", skip: 1}, true
	case "uv", "poetry", "pipenv", "pdm", "hatch", "rye", "pixi":
		return launcher{verbs: "run", options: python}, true
	case "conda", "mamba", "micromamba":
		return launcher{verbs: "run", options: "name|n= prefix|p= chdir|cwd="}, true
	case "npm", "pnpm", "yarn":
		return launcher{verbs: "exec x dlx", options: node}, true
	case "uvx":
		return launcher{options: python + " from="}, true
	case "pipx":
		return launcher{verbs: "run", options: "spec= python="}, true
	case "vfox":
		return launcher{verbs: "exec x", after: "--"}, true
	case "npx", "bunx":
		return launcher{options: node}, true
	case "nix":
		return launcher{verbs: "develop shell", after: "-c --command"}, true
	case "nix-shell":
		return launcher{options: "script|run|command=", after: "--"}, true
	case "devbox", "devenv":
		return launcher{verbs: "run shell", options: "config|c= env|e="}, true
	case "flox":
		return launcher{verbs: "activate", options: "script|c=", after: "--"}, true
	case "pkgx":
		return launcher{options: "chdir|C="}, true
	}
	return launcher{}, false
}

func (l launcher) follow(c Command) {
	args := c.Args[1:]
	var before Options // those that come before the subcommand
	if l.verbs != "" {
		before = Syntax{Options: l.options, Ordered: true}.Parse(args)
		if len(before.Operands) == 0 || !slices.Contains(strings.Fields(l.verbs), before.Operands[0]) {
			return
		}
		args = before.Operands[1:]
	}
	options, command := l.split(args)
	dir := Join(Join(c.Dir, before.Value("chdir")), options.Value("chdir"))
	c = c.asWrapper()
	c.managed = true
	switch {
	case options.Has("help"):
	case options.Has("script"):
		c.RunScript(dir, options.Value("script"))
	case len(command) == 1 && strings.Contains(command[0], " "): // as in `devbox run 'git push'`
		c.RunScript(dir, command[0])
	case len(command) > 0:
		c.RunArgs(dir, command)
	}
}

// split parts the launcher's own options from the command.
func (l launcher) split(args []string) (_ Options, command []string) {
	if l.after != "" {
		i := slices.IndexFunc(args, func(arg string) bool { return slices.Contains(strings.Fields(l.after), arg) })
		if i >= 0 {
			return Syntax{Options: l.options}.Parse(args[:i]), args[i+1:]
		}
		return Syntax{Options: l.options}.Parse(args), nil
	}
	options := Syntax{Options: l.options, Ordered: true}.Parse(args)
	command = options.Operands[min(l.skip, len(options.Operands)):]
	for len(command) > 0 && (command[0] == "--" || strings.HasPrefix(command[0], "+")) { // pkgx names packages with +
		command = command[1:]
	}
	return options, command
}
