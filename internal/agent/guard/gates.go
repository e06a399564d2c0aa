package guard

import (
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/shell"
)

const (
	commitOptions = "no-verify|n amend dry-run help|h message|m= file|F= reuse-message|C= reedit-message|c= template|t= author= date=" +
		" cleanup= fixup= squash= trailer= pathspec-from-file= gpg-sign|S? untracked-files|u? all|a verbose|v"
	integrateOptions = "no-verify no-verify-signatures help|h message|m= file|F= strategy|s= strategy-option|X= exec|x= onto= gpg-sign|S?"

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
	o := gitSyntax("get unset unset-all file|f= blob= type|t= default= comment= value= help|h").Parse(g.args)
	operands, writes := o.Operands, o.Has("unset", "unset-all")
	if len(operands) > 0 && slices.Contains([]string{"set", "unset"}, operands[0]) {
		operands, writes = operands[1:], true
	}
	if len(operands) == 0 || o.Has("help", "get", "get-all", "get-regexp") || !writes && len(operands) < 2 {
		return
	}
	if strings.EqualFold(operands[0], hooksPathKey) {
		g.refuse(settings.GuardHooksPath, "Changing core.hooksPath switches the hooks off.", "Leave it as it is; `treemark install` sets the hooks up. "+leaveToUser)
	}
}
