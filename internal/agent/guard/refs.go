package guard

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/agent/unsaved"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/shell"
)

const (
	branchOptions = "delete|d force|f D move|m M copy|c C remotes|r list|l help|h set-upstream-to|u= format= " +
		"sort= points-at= contains= no-contains= merged= no-merged= track|t?"
	keepCommits = "Merge or push the commits first, or keep the branch."
)

func (g *gitCall) branch() {
	o := gitSyntax(branchOptions).Parse(g.args)
	switch names := o.Operands; {
	case o.Has("help", "list", "remotes") || len(names) == 0:
	case o.Has("D") || o.Has("delete") && o.Has("force"):
		wouldLose := func(repo *git.Repo) (string, error) { return g.branchesLost(repo, names, "") }
		g.unlessHarmless(settings.GuardBranchDelete, "branch -D", changesRefs|changesRemotes, keepCommits, wouldLose)
	case o.Has("M", "C") || o.Has("move", "copy") && o.Has("force"):
		g.refuseBranchReset("branch --force", names[len(names)-1], append([]string{"HEAD"}, names...)[len(names)-1])
	case o.Has("force"):
		g.refuseBranchReset("branch --force", names[0], append(slices.Clip(names), "HEAD")[1])
	}
}

// branchesLost names the commits that go when branches are deleted, or moved to another commit.
func (g *gitCall) branchesLost(repo *git.Repo, names []string, to string) (string, error) {
	var refs []string
	for _, name := range names {
		if !shell.Known(name) || strings.ContainsAny(name, "*?[") || name == "-" || strings.Contains(name, "@{") {
			return "", errUnknownArgument
		}
		refs = append(refs, "refs/heads/"+name)
	}
	tips, err := repo.Resolve(g.ctx(), refs...)
	if err != nil {
		return "", err
	}
	var lost []string
	for _, tip := range tips {
		if tip != "" {
			commits, err := unsaved.Stranded(g.ctx(), repo, unsaved.Move{Tip: tip, Branches: names, To: to})
			if err != nil {
				return "", err
			}
			lost = append(lost, commits...)
		}
	}
	return describe(onlyHere, lost), nil
}

// refuseBranchReset is for the commands that create a branch even if it exists.
// Mostly it does not, so they are judged only for one that is known to.
func (g *gitCall) refuseBranchReset(what, name, start string) {
	repo, err := g.open()
	if err != nil {
		return
	}
	if id, _ := g.commitOf(repo, "refs/heads/"+name); id == "" {
		return
	}
	if current, _ := repo.HeadBranch(g.ctx()); current == name && start == "HEAD" && g.changed&changesBranch == 0 {
		return
	}
	wouldLose := func(repo *git.Repo) (string, error) {
		var to string
		if g.changed&^changesFiles == 0 {
			to, _ = g.commitOf(repo, start)
		}
		return g.branchesLost(repo, []string{name}, to)
	}
	g.unlessHarmless(settings.GuardBranchDelete, what+" "+name, changesRefs, keepCommits, wouldLose)
}

func (g *gitCall) stash() {
	o := gitSyntax("help|h").Parse(g.args)
	if len(g.args) == 0 || g.args[0] != "drop" && g.args[0] != "clear" || o.Has("help") {
		return
	}
	remedy := "Keep the stash, or bring it back with `git stash pop`."
	wouldLose := func(repo *git.Repo) (string, error) {
		out, err := repo.Output(g.ctx(), "stash", "list", "--format=%gd")
		stashes := git.SplitLines(out)
		if err != nil || len(stashes) == 0 {
			return "", err
		}
		if g.args[0] == "drop" {
			name := append(o.Operands, "0")[1]
			if strings.Trim(name, "0123456789") == "" {
				name = "stash@{" + name + "}"
			}
			if id, err := g.commitOf(repo, name); id == "" {
				return "", err
			}
			stashes = []string{name}
		}
		for _, stash := range stashes {
			if paths, err := unsaved.OnlyInStash(g.ctx(), repo, stash); err != nil || len(paths) > 0 {
				return describe(stash+", with its changes to", paths), err
			}
		}
		return "", nil
	}
	g.unlessHarmless(settings.GuardStashDrop, "stash "+g.args[0], changesAnything, remedy, wouldLose)
}

func (g *gitCall) worktree() {
	o := gitSyntax("force|f help|h").Parse(g.args)
	if len(o.Operands) != 2 || o.Operands[0] != "remove" || !o.Has("force") || o.Has("help") {
		return
	}
	remedy := "Commit or stash the work there, then run `git worktree remove` without --force."
	wouldLose := func(repo *git.Repo) (string, error) {
		name := o.Operands[1]
		if !shell.Known(name) || strings.ContainsAny(name, "*?[") {
			return "", errUnknownArgument
		}
		worktrees, err := repo.AllWorktrees(g.ctx())
		for _, worktree := range worktrees {
			// Git also takes the last parts of a worktree's path.
			named := physical(worktree.Path, ".") == physical(g.command.Dir, name) ||
				strings.HasSuffix(filepath.ToSlash(worktree.Path), "/"+name)
			if _, gone := os.Stat(worktree.Path); !named || os.IsNotExist(gone) {
				continue
			}
			if lost, err := unsaved.InWorktree(g.ctx(), worktree); lost != "" || err != nil {
				return lost, err
			}
		}
		return "", err
	}
	g.unlessHarmless(settings.GuardWorktreeRemove, "worktree remove --force", changesAnything, remedy, wouldLose)
}
