package unsaved

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
)

// InWorktree says what would go with a worktree's directory, or returns "".
// Ignored files do not count, as they do not for `git worktree remove`, but
// work in a repository or a worktree among them does.
func InWorktree(ctx context.Context, worktree git.Worktree) (string, error) {
	gitDir := git.DirOf(worktree.Path)
	if gitDir == "" {
		return "", fmt.Errorf("%s has lost its link to the repository (run `git worktree repair`)",
			plaintext.QuoteIfUnsafe(worktree.Path))
	}
	repo := git.At(worktree.Path, gitDir, nil)
	if lost, err := Uncommitted(ctx, worktree.Path); lost != "" || err != nil {
		return lost, err
	}
	if _, absent := os.Stat(filepath.Join(gitDir, "modules")); absent == nil {
		return "its own clones of submodules, with any work in them", nil
	}
	if lost, err := inNested(ctx, repo); lost != "" || err != nil || worktree.Branch != "" {
		return lost, err
	}
	if gitDir == filepath.Join(worktree.Path, ".git") { // a clone, whose branches and stash go with it
		return neverPushed(ctx, repo)
	}
	commits, err := Stranded(ctx, repo, Move{Tip: "HEAD"})
	if len(commits) == 0 {
		return "", err
	}
	return "commits that are on no branch: " + plaintext.List(commits), err
}

// Uncommitted describes the changed and the untracked files of the checkout at root, or returns "".
func Uncommitted(ctx context.Context, root string) (string, error) {
	repo := git.At(root, git.DirOf(root), nil)
	edits, err := Edits(ctx, repo, root, nil)
	if err != nil {
		return "", err
	}
	paths, err := repo.Untracked(ctx)
	for _, edit := range edits {
		paths = append(paths, edit.Path)
	}
	if len(paths) == 0 {
		return "", err
	}
	return "the uncommitted changes to " + plaintext.List(paths), err
}

// inNested looks into the repositories and worktrees in ignored directories.
func inNested(ctx context.Context, repo *git.Repo) (string, error) {
	out, err := repo.Output(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard")
	for _, path := range git.SplitNUL(out) {
		if !strings.HasSuffix(path, "/") {
			continue
		}
		if lost, err := InWorktree(ctx, git.Worktree{Path: filepath.Join(repo.Root, path)}); lost != "" || err != nil {
			return lost + " in " + plaintext.QuoteIfUnsafe(path), err
		}
	}
	return "", err
}
