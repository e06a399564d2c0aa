package hook

import (
	"context"
	"os"

	"github.com/treemark/treemark/internal/agent/worktree"
	"github.com/treemark/treemark/internal/git"
)

func onWorktree(ctx context.Context, e *event) (reply, error) {
	repo, err := git.Open(ctx, e.workDir())
	if e.Name == worktreeCreate {
		if err != nil {
			return reply{}, err
		}
		path, err := worktree.Create(ctx, repo, worktree.Request{Name: e.WorktreeName})
		return reply{path: path}, err
	}
	if inside := git.Enclosing(e.WorktreePath); inside != nil {
		repo, err = inside, nil
	}
	if _, gone := os.Lstat(e.WorktreePath); err != nil && os.IsNotExist(gone) {
		return reply{}, nil // The agent stood in it, and it has been removed already.
	}
	if err != nil {
		return reply{}, err
	}
	path, done, err := worktree.Remove(ctx, repo, e.WorktreePath)
	if len(done) > 0 {
		worktree.CloseSession(ctx, path)
	}
	return reply{forUser: done}, err
}
