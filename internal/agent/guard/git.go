package guard

import (
	"slices"
	"strconv"
	"strings"

	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/shell"
)

// A gitCall is one git command, with git's own options read.
type gitCall struct {
	*judge
	// command's directory is the one after -C.
	command shell.Command
	global  shell.Options
	name    string
	args    []string
	// overrides holds the settings that the line gives, with their keys in lower case.
	overrides git.Settings
}

func gitSyntax(options string) shell.Syntax {
	return shell.Syntax{Options: options, Abbreviated: true}
}

func (j *judge) judgeGit(c shell.Command, args []string) {
	const options = "C= c= git-dir= work-tree= namespace= config-env= super-prefix= attr-source= help|h version|v"
	global := shell.Syntax{Options: options, Ordered: true}.Parse(args)
	if global.Has("help", "version") || len(global.Operands) == 0 {
		return
	}
	g := &gitCall{judge: j, command: c, global: global, name: global.Operands[0], args: global.Operands[1:]}
	g.overrides = overridesOf(c, global)
	for _, dir := range global.Values("C") {
		g.command.Dir = physical(g.command.Dir, dir)
	}
	if len(g.args) > 0 && g.args[0] == "--help" {
		return
	}
	if !isBuiltIn(g.name) && g.followAlias(c, args[:len(args)-len(global.Operands)]) {
		return
	}
	g.applyRules()
	j.noteEffect(g.command.Dir, g.effect())
}

// overridesOf collects the settings of -c, --config-env and git's variables.
func overridesOf(c shell.Command, global shell.Options) (settings git.Settings) {
	add := func(key, value string) {
		settings = append(settings, git.Setting{Key: strings.ToLower(key), Value: value})
	}
	for i := 0; c.Env["GIT_CONFIG_KEY_"+strconv.Itoa(i)] != ""; i++ {
		add(c.Env["GIT_CONFIG_KEY_"+strconv.Itoa(i)], c.Env["GIT_CONFIG_VALUE_"+strconv.Itoa(i)])
	}
	inherited := strings.Fields(strings.ReplaceAll(c.Env["GIT_CONFIG_PARAMETERS"], "'", ""))
	for _, setting := range append(inherited, global.Values("c")...) {
		key, value, hasValue := strings.Cut(setting, "=")
		if !hasValue {
			value = "true"
		}
		add(key, value)
	}
	for _, setting := range global.Values("config-env") {
		key, _, _ := strings.Cut(setting, "=")
		add(key, shell.Unknown)
	}
	return settings
}

// isBuiltIn knows the commands in daily use. No alias can replace one, so git need not be asked.
func isBuiltIn(name string) bool {
	const daily = `add am apply archive bisect blame branch cat-file check-ignore checkout cherry cherry-pick clean
		clone commit config describe diff diff-tree fetch filter-branch for-each-ref format-patch fsck gc grep help
		init log ls-files ls-remote ls-tree merge merge-base mv name-rev notes pull push range-diff rebase reflog
		remote reset restore rev-list rev-parse revert rm shortlog show show-ref sparse-checkout stash status
		submodule switch symbolic-ref tag update-index update-ref version worktree`
	return slices.Contains(strings.Fields(daily), name)
}

// followAlias judges what an alias stands for, and reports whether there is one.
func (g *gitCall) followAlias(c shell.Command, globals []string) bool {
	settings, _ := g.settings()
	expansion := settings.Get("alias." + strings.ToLower(g.name))
	const maxAliases = 10 // Git refuses a loop too.
	if expansion == "" || g.aliases > maxAliases {
		return false
	}
	g.aliases++
	defer func() { g.aliases-- }()
	script, isShell := strings.CutPrefix(expansion, "!")
	if !isShell {
		// Git splits an alias into words much as a shell does.
		c.RunScript(c.Dir, "git "+quoteAll(globals)+" "+expansion+" "+quoteAll(g.args))
		return true
	}
	dir := shell.Unknown
	if repo, err := g.open(); err == nil && !g.global.Has("git-dir", "work-tree") {
		dir = repo.Root
	}
	if len(g.args) > 0 {
		script += ` "$@"`
	}
	c.RunScript(dir, script, append([]string{}, g.args...)...)
	return true
}

func quoteAll(words []string) string {
	var quoted []string
	for _, word := range words {
		quoted = append(quoted, "'"+strings.ReplaceAll(word, "'", `'\''`)+"'")
	}
	return strings.Join(quoted, " ")
}

// settings returns git's configuration for the command. Where the repository is
// in doubt, the one in which the line starts is the best guess.
func (g *gitCall) settings() (git.Settings, error) {
	repo, err := g.open()
	if err != nil {
		repo = git.At(g.Dir, g.Dir, nil) // no repository, so only the user's own settings
		if start := git.Enclosing(g.Dir); start != nil {
			repo = start
		}
	}
	settings, err := repo.Settings(g.ctx())
	return append(settings, g.overrides...), err
}

func (g *gitCall) applyRules() {
	switch g.name {
	case "reset":
		g.reset()
	case "checkout", "switch":
		g.checkout()
	case "restore":
		g.restore()
	case "clean":
		g.clean()
	case "branch":
		g.branch()
	case "stash":
		g.stash()
	case "worktree":
		g.worktree()
	case "push":
		g.push()
	case "commit":
		g.commit()
	case "merge", "pull", "rebase", "am", "cherry-pick", "revert":
		g.integrate()
	case "config":
		g.configure()
	case "filter-branch", "filter-repo":
		if !gitSyntax("help|h").Parse(g.args).Has("help", "dry-run", "analyze") {
			g.refuse(settings.GuardFilterBranch, "`git "+g.name+"` rewrites the whole history.",
				"Make the change in a new commit. "+leaveToUser)
		}
	case "update-ref":
		g.updateRef()
	case "rm":
		g.removeFiles()
	case "mv":
		g.moveFiles()
	case "checkout-index":
		g.checkoutIndex()
	case "read-tree":
		g.readTree()
	case "show", "cat-file":
		g.showInto()
	case "reflog", "gc":
		g.expireReflog()
	case "send-pack":
		if !gitSyntax("dry-run|n help|h").Parse(g.args).Has("help", "dry-run") {
			g.refuse(settings.GuardNoVerify, "`git send-pack` pushes without the hooks.", "Use `git push`.")
		}
	case "submodule":
		if i := slices.Index(g.args, "foreach"); i >= 0 {
			g.command.RunScript(shell.Unknown, strings.Join(shell.Syntax{Ordered: true}.Parse(g.args[i+1:]).Operands, " "))
		}
	case "bisect":
		if len(g.args) > 1 && g.args[0] == "run" {
			g.changed = changesAnything
			g.command.RunArgs(g.command.Dir, g.args[1:])
		}
	}
}

func (g *gitCall) refuse(rule settings.GuardRule, reason, remedy string) {
	g.object(g.command, rule, reason, remedy)
}
