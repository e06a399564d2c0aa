package guard

import (
	"strings"

	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/shell"
)

const (
	commitOptions = "no-verify|n amend dry-run help|h message|m= file|F= reuse-message|C= reedit-message|c= " +
		"template|t= author= date=" +
		" cleanup= fixup= squash= trailer= pathspec-from-file= gpg-sign|S? untracked-files|u? all|a verbose|v"
	integrateOptions = "no-verify no-verify-signatures help|h message|m= file|F= strategy|s= strategy-option|X= " +
		"exec|x= onto= gpg-sign|S?"

	hooksPathKey = "core.hookspath"
	keepHooks    = "Leave the hooks on, and correct what they report: `treemark verify` shows it."
)

// hooked applies the rules for a command that runs hooks.
func (g *gitCall) hooked(o shell.Options) {
	if o.Has("no-verify") {
		g.refuse(settings.GuardNoVerify, "`git "+g.name+" --no-verify` skips the hooks.", keepHooks)
	}
	if g.overrides.Has(hooksPathKey) {
		g.refuse(settings.GuardHooksPath, "Setting core.hooksPath for `git "+g.name+"` skips the hooks.", keepHooks)
	}
	for _, setting := range g.overrides {
		if altersHook(setting.Key, setting.Value) {
			g.refuse(settings.GuardHooksOff, "Setting "+setting.Key+" for `git "+g.name+"` may skip a hook.", keepHooks)
		}
	}
	if name := skipVariable(g.command.Env); name != "" {
		g.refuse(settings.GuardNoVerify, "Setting "+name+" for `git "+g.name+"` skips checks.", keepHooks)
	}
}

// skipVariable returns the variable that tells Treemark, or a manager that calls it, to leave checks out, or "".
func skipVariable(env map[string]string) string {
	switch {
	case env[engine.SkipVariable] != "":
		return engine.SkipVariable
	case env["HUSKY"] == "0":
		return "HUSKY"
	case env["LEFTHOOK"] == "0", env["LEFTHOOK"] == "false":
		return "LEFTHOOK"
	}
	return ""
}

// altersHook reports whether a setting is for one of git's configured hooks, and does more than enable it.
func altersHook(key, value string) bool {
	key = strings.ToLower(key)
	return strings.HasPrefix(key, "hook.") && key != "hook.jobs" && (!strings.HasSuffix(key, ".enabled") || value != "true")
}

func (g *gitCall) commit() {
	o := gitSyntax(commitOptions).Parse(g.args)
	if o.Has("help", "dry-run") {
		return
	}
	g.hooked(o)
	if o.Has("amend") {
		g.refuse(settings.GuardAmend, "`git commit --amend` replaces the last commit.", "Make a new commit instead.")
	}
}

// integrate covers the commands that make commits out of others.
func (g *gitCall) integrate() {
	options := integrateOptions
	switch g.name {
	case "am": // Its -n is --no-verify, and the others' is not.
		options = "no-verify|n help|h"
	case "cherry-pick", "revert":
		options = "help|h"
	case "rebase": // Its -m takes no message.
		options = strings.Replace(options, "message|m= ", "", 1)
	}
	o := gitSyntax(options).Parse(g.args)
	if o.Has("help") {
		return
	}
	g.hooked(o)
	for _, script := range o.Values("exec") {
		g.changed = changesAnything
		g.command.RunScript(g.command.Dir, script)
	}
}

func (g *gitCall) configure() {
	o := gitSyntax("get unset unset-all remove-section rename-section file|f= blob= type|t= default= comment= " +
		"value= help|h").Parse(g.args)
	operands := o.Operands
	var verb string
	for _, name := range []string{"set", "unset", "unset-all", "remove-section", "rename-section", "get"} {
		if o.Has(name) {
			verb = name
		} else if len(o.Operands) > 0 && o.Operands[0] == name {
			verb = name
			operands = o.Operands[1:]
		}
	}
	if len(operands) == 0 || verb == "get" || o.Has("help", "get-all", "get-regexp") || verb == "" && len(operands) < 2 {
		return
	}
	key, value := strings.ToLower(operands[0]), append(operands, "")[1]
	dropsHooksPath := false
	if key == "core" {
		current, _ := g.settings()
		dropsHooksPath = current.Has(hooksPathKey)
	}
	switch {
	case key == hooksPathKey, dropsHooksPath:
		g.refuse(settings.GuardHooksPath, "Changing core.hooksPath switches the hooks off.",
			"Leave it as it is; `treemark install` sets the hooks up. "+leaveToUser)
	case altersHook(key, value):
		g.refuse(settings.GuardHooksOff, "Changing "+key+" may switch a hook off.", keepHooks+" "+leaveToUser)
	}
}
