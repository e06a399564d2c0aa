package guard

import (
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/shell"
)

func (g *gitCall) removeFiles() {
	o := gitSyntax("force|f cached dry-run|n help|h pathspec-from-file=").Parse(g.args)
	if o.Has("help", "dry-run") || len(o.Operands) == 0 && !o.Has("pathspec-from-file") {
		return
	}
	g.protectPaths(o.Operands)
	if o.Has("force") && !o.Has("cached") {
		g.refuseOverwrite(settings.GuardDiscardEdits, "rm --force",
			overwrite{pathspecs: o.Operands, index: true, removes: true})
	}
}

func (g *gitCall) moveFiles() {
	o := gitSyntax("force|f dry-run|n help|h").Parse(g.args)
	if o.Has("help", "dry-run") || len(o.Operands) < 2 {
		return
	}
	last := len(o.Operands) - 1
	g.protectPaths(o.Operands[:last])
	if o.Has("force") && !isDir(g.command.Path(o.Operands[last])) {
		g.refuseOverwrite(settings.GuardDiscardEdits, "mv --force",
			overwrite{pathspecs: o.Operands[last:], index: true, removes: true})
	}
}

func (g *gitCall) protectPaths(arguments []string) {
	for _, path := range targets(g.command, arguments) {
		g.protectHooks(g.command, path)
	}
}

func (g *gitCall) checkoutIndex() {
	o := gitSyntax("force|f all|a prefix= stage= temp stdin help|h").Parse(g.args)
	if !o.Has("force") || o.Has("help", "temp") || o.Value("prefix") != "" {
		return
	}
	if o.Has("all", "stdin") || len(o.Operands) > 0 {
		g.refuseOverwrite(settings.GuardDiscardEdits, "checkout-index --force", overwrite{pathspecs: o.Operands})
	}
}

func (g *gitCall) readTree() {
	o := gitSyntax("reset dry-run|n prefix= index-output= help|h").Parse(g.args)
	if !o.Has("reset") || !o.Has("u") || o.Has("help", "dry-run") {
		return
	}
	source := "HEAD"
	if len(o.Operands) > 0 {
		source = strings.TrimSuffix(o.Operands[len(o.Operands)-1], "^{tree}")
	}
	g.refuseOverwrite(settings.GuardDiscardEdits, "read-tree --reset -u", overwrite{source: source, index: true})
}

// showInto covers `git show REV:FILE > FILE`, which is a checkout by other means.
func (g *gitCall) showInto() {
	for _, file := range g.command.Writes {
		repo, err := g.open()
		if err != nil || !shell.Known(file) {
			continue
		}
		isSource := func(arg string) bool {
			_, path, _ := strings.Cut(arg, ":")
			target := physical(g.command.Dir, file)
			return path != "" && (physical(repo.Root, path) == target || physical(g.command.Dir, path) == target)
		}
		if slices.ContainsFunc(g.args, isSource) {
			g.refuseOverwrite(settings.GuardDiscardEdits, g.name+" > FILE", overwrite{pathspecs: []string{file}})
		}
	}
}

func (g *gitCall) updateRef() {
	o := gitSyntax("m= help|h").Parse(g.args)
	switch {
	case o.Has("help"):
	case o.Has("d") || o.Has("stdin") && strings.Contains(g.command.Stdin, "delete "):
		g.refuse(settings.GuardRefDelete, "`git update-ref -d` deletes a ref and its reflog without a check.",
			"Use `git branch -d NAME` or `git tag -d NAME`.")
	case len(o.Operands) > 1 && strings.HasPrefix(o.Operands[0], "refs/heads/"):
		g.refuseBranchReset("update-ref", strings.TrimPrefix(o.Operands[0], "refs/heads/"), o.Operands[1])
	}
}

// expireReflog covers `git reflog` and `git gc`. Git's own expiry, after 30 or 90 days, is left alone.
func (g *gitCall) expireReflog() {
	o := gitSyntax("expire= expire-unreachable= dry-run|n help|h").Parse(g.args)
	verb := append(o.Operands, "")[0]
	if g.name == "gc" {
		verb = "expire"
	}
	ages := slices.Concat(o.Values("expire"), o.Values("expire-unreachable"))
	for _, setting := range g.overrides {
		if strings.HasPrefix(setting.Key, "gc.") && strings.Contains(setting.Key, ".reflogexpire") {
			ages = append(ages, setting.Value)
		}
	}
	expires := verb == "expire" && slices.ContainsFunc(ages, func(age string) bool {
		return age != "never" && age != "false"
	})
	if !o.Has("help", "dry-run") && (expires || verb == "delete" || verb == "drop") {
		g.refuse(settings.GuardReflogExpire,
			"The reflog is the way back to amended, rebased and stashed work, and that would cut it.",
			"Leave it: git expires old entries by itself. "+leaveToUser)
	}
}
