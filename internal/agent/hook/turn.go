package hook

import (
	"context"
	"slices"

	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/marker"
)

func beginTurn(ctx context.Context, e *event, repo *git.Repo) {
	if e.inProject(repo) {
		beforeChange(ctx, e, repo)
		cloneSession(repo, e).forget(factHolds)
	}
}

// followCommand notes the worktrees that a command may change. It spares the usual
// case, an agent at work in the project's own checkout, which the start of the turn has noted.
func followCommand(ctx context.Context, e *event, dirs []string) {
	if e.Name != preToolUse || len(dirs) == 0 {
		return // The other hosts' stops are not hooked.
	}
	project := e.project()
	if project == nil {
		return
	}
	atHome := e.workDir() == project.Root || standsIn(e, project)
	for _, dir := range dirs {
		if atHome && dir == project.Root {
			continue
		}
		if repo, _ := place(dir); repo != nil && (!atHome || repo.Root != project.Root) {
			beforeChange(ctx, e, repo)
		}
	}
}

// beforeChange notes a worktree as it is before the agent's first change in a
// turn, so that the user's own edits are not laid at the agent's door.
func beforeChange(ctx context.Context, e *event, repo *git.Repo) {
	if !e.inProject(repo) {
		return
	}
	noteEdited(e, repo)
	// A turn that the user interrupted has had no Stop, and goes on in the next.
	s := sessionOf(repo, e)
	if !s.once(factInTurn) {
		return
	}
	if cfg, err := settings.OnDisk(repo.Root); err == nil && cfg.Agent.OnStop == settings.StopOff {
		return
	}
	tree, err := workingTree(ctx, repo.Root)
	if err != nil {
		return // Stopping then compares with the last tree that was noted, or with HEAD.
	}
	defer tree.Close()
	_ = s.set(factBaseline, tree.ID)
}

func editedFact(root string) string { return factEdited + marker.Hash(root)[:20] }

// noteEdited puts a worktree among those that the next stop judges.
func noteEdited(e *event, repo *git.Repo) {
	if s := cloneSession(repo, e); !s.has(editedFact(repo.Root)) {
		_ = s.set(editedFact(repo.Root), repo.Root)
	}
	if s := sessionOf(repo, e); s.get(factSubagent) != e.AgentID {
		_ = s.set(factSubagent, e.AgentID)
	}
}

// endTurn takes the tree that a stop has judged as the start of the next turn.
func endTurn(e *event, repo *git.Repo, tree string) {
	s := sessionOf(repo, e)
	_ = s.set(factBaseline, tree)
	s.forget(factInTurn)
	cloneSession(repo, e).forget(editedFact(repo.Root))
}

// editedWorktrees returns the project's worktrees that were noted in this turn and still exist, and the one where the agent is.
func editedWorktrees(e *event) (repos []*git.Repo) {
	project := e.project()
	if project == nil {
		return nil
	}
	roots := cloneSession(project, e).all(factEdited)
	if here := git.Enclosing(e.workDir()); here != nil {
		roots = append(roots, here.Root)
	}
	slices.Sort(roots)
	for _, root := range slices.Compact(roots) {
		if repo := git.Enclosing(root); repo != nil && repo.Root == root && repo.CommonDir == project.CommonDir {
			repos = append(repos, repo)
		}
	}
	return repos
}

// releaseWorktrees notes that a subagent has ended its work.
func releaseWorktrees(e *event) {
	for _, repo := range editedWorktrees(e) {
		if s := sessionOf(repo, e); s.get(factSubagent) == e.AgentID {
			s.forget(factSubagent)
		}
	}
}
