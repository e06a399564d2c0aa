package guard

import (
	"cmp"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/shell"
)

const (
	pushOptions = "force|f force-with-lease? mirror no-verify dry-run|n delete|d all|branches tags help|h repo= " +
		"push-option|o=" +
		" receive-pack|exec= recurse-submodules= signed? force-if-includes follow-tags prune set-upstream|u verbose|v"
	pushInstead = "Add commits on top and push those; to take in the remote's, run `git pull --no-rebase`. " + leaveToUser
)

// A push is a `git push`, with what git's configuration adds to it.
type push struct {
	shell.Options
	remote   string
	refspecs []string // as given on the line
	settings git.Settings
}

func isForced(refspec string) bool { return strings.HasPrefix(refspec, "+") }

func (g *gitCall) push() {
	p := push{Options: gitSyntax(pushOptions).Parse(g.args)}
	if p.Has("help", "dry-run") {
		return
	}
	g.hooked(p.Options)
	p.remote = p.Value("repo")
	if len(p.Operands) > 0 {
		p.remote, p.refspecs = p.Operands[0], p.Operands[1:]
	}
	if p.Has("force", "force-with-lease", "mirror") || slices.ContainsFunc(p.refspecs, isForced) {
		g.refuse(settings.GuardForcePush, "A force push replaces commits on the remote, which others may have.", pushInstead)
	}
	if g.verdict.Blocked() {
		return
	}
	p.settings, _ = g.settings()
	if p.remote == "" {
		var branch string
		if repo, err := g.open(); err == nil {
			branch, _ = repo.HeadBranch(g.ctx())
		}
		p.remote = cmp.Or(p.settings.Get("branch."+branch+".pushremote"), p.settings.Get("remote.pushdefault"),
			p.settings.Get("branch."+branch+".remote"), "origin")
	}
	if p.forcedBySettings() {
		g.refuse(settings.GuardForcePush, "Git's settings for the remote "+p.remote+" make this a force push.",
			"Name both sides, as in `git push REMOTE BRANCH:BRANCH`. "+leaveToUser)
	}
	g.judgeRemoteDeletion(p)
	g.requireReviews(p)
}

// configured returns the refspecs of remote.NAME.push.
func (p push) configured() (refspecs []string) {
	for _, setting := range p.settings {
		if strings.EqualFold(setting.Key, "remote."+p.remote+".push") {
			refspecs = append(refspecs, setting.Value)
		}
	}
	return refspecs
}

func (p push) forcedBySettings() bool {
	// A refspec without a colon takes its other side, and its plus, from the settings.
	usesSettings := len(p.refspecs) == 0 || slices.ContainsFunc(p.refspecs, func(refspec string) bool {
		return !strings.Contains(refspec, ":")
	})
	return p.settings.Get("remote."+p.remote+".mirror") == "true" ||
		usesSettings && slices.ContainsFunc(p.configured(), isForced)
}
