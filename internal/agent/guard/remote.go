package guard

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/agent/unsaved"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/shell"
)

// deleted returns the names of the refs that a push deletes.
func (p push) deleted() (names []string) {
	for i, refspec := range p.refspecs {
		name, deletes := strings.CutPrefix(strings.TrimPrefix(refspec, "+"), ":")
		isTag := refspec == "tag" || i > 0 && p.refspecs[i-1] == "tag"
		if name != "" && (deletes || p.Has("delete") && !isTag) {
			names = append(names, name)
		}
	}
	return names
}

func (g *gitCall) judgeRemoteDeletion(p push) {
	coversMany := func(refspec string) bool { return refspec == ":" || strings.ContainsAny(refspec, "*"+shell.Unknown) }
	if p.Has("prune") && slices.ContainsFunc(p.allRefspecs(), coversMany) {
		g.refuse(settings.GuardRemoteDelete,
			"`git push --prune` deletes all that this clone lacks, other people's new branches included.",
			"Delete each branch by name: `git push REMOTE --delete BRANCH`.")
	}
	names := p.deleted()
	if len(names) == 0 {
		return
	}
	wouldLose := func(repo *git.Repo) (string, error) {
		if !shell.Known(p.remote + strings.Join(names, "")) {
			return "", errUnknownArgument
		}
		if slices.Contains(p.settings.Remotes(), p.remote) {
			return g.remoteBranchesLost(repo, p.remote, names)
		}
		if strings.ContainsAny(p.remote, ":/.") {
			return "", errors.New("the remote is given by its address (use its name)")
		}
		return "", nil // There is no such remote, so git refuses.
	}
	g.unlessHarmless(settings.GuardRemoteDelete, "push --delete", changesNothing, keepCommits, wouldLose)
}

// remoteBranchesLost names what goes with some refs of a remote.
func (g *gitCall) remoteBranchesLost(repo *git.Repo, remote string, names []string) (string, error) {
	trunk, err := repo.Trunk(g.ctx(), remote)
	if err != nil {
		return "", err
	}
	var branches []string
	var move unsaved.Move
	for _, name := range names {
		branch := strings.TrimPrefix(strings.TrimPrefix(name, "refs/"), "heads/")
		if branch == trunk.Name {
			return "the default branch of " + remote, nil
		}
		if strings.HasPrefix(name, "refs/heads/") || !strings.HasPrefix(name, "refs/") {
			branches = append(branches, branch)
			move.RemoteBranches = append(move.RemoteBranches, remote+"/"+branch)
		}
	}
	// An earlier command may have deleted the other branch that has the commits.
	inDoubt := g.changed&(changesRefs|changesRemotes) != 0
	if inDoubt {
		move.KeptOnlyBy = slices.DeleteFunc([]string{trunk.Remote, trunk.Local}, func(ref string) bool { return ref == "" })
	}
	for _, branch := range branches {
		move.Tip, err = g.remoteTip(repo, remote, branch)
		if err != nil {
			return "", err
		}
		if move.Tip == "" {
			continue
		}
		commits, err := unsaved.Stranded(g.ctx(), repo, move)
		if len(commits) > 0 && inDoubt {
			return "", errEarlierCommand
		}
		if len(commits) > 0 || err != nil {
			return describe(onlyHere, commits), err
		}
	}
	return "", nil
}

// remoteTip returns the commit of a remote's branch, or "" if it has no such
// branch. It asks the remote only about a name that this clone has never fetched.
func (g *gitCall) remoteTip(repo *git.Repo, remote, branch string) (string, error) {
	ids, err := repo.Resolve(g.ctx(), "refs/remotes/"+remote+"/"+branch, "refs/tags/"+branch)
	if err != nil {
		return "", err
	}
	if ids[0] != "" || ids[1] != "" {
		return ids[0], nil
	}
	listed, err := repo.With("GIT_TERMINAL_PROMPT=0").Output(g.ctx(), "ls-remote", "--", remote, "refs/heads/"+branch)
	if err == nil && listed != "" {
		err = fmt.Errorf("this clone has not fetched %s (run `git fetch`)", branch)
	}
	return "", err
}
