// Package worktree gives each task of a coding agent a git worktree of its own,
// in the user's data directory, and removes it again without losing work.
package worktree

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/treemark/treemark/internal/agent/unsaved"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/report/exit"
	"github.com/treemark/treemark/internal/shell"
)

const (
	branchPrefix = "agent/"
	maxName      = 200 // bytes, which leaves room for ".lock" in a file name
)

// Sanitise makes a name that serves for a directory, a branch and a tmux session.
func Sanitise(name string) (string, error) {
	clean := strings.Join(strings.FieldsFunc(name, func(r rune) bool {
		return r != '_' && !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit)
	}), "-")
	if clean == "" || len(clean) > maxName {
		return "", fmt.Errorf("a worktree's name needs a letter or a digit, and at most %d bytes: "+
			"choose one such as fix-login", maxName)
	}
	return clean, nil
}

// Remove removes a worktree, given by its name or its absolute path, and then
// its branch if that is an agent's and holds nothing of its own. It returns the
// path that it removed, and a line for each thing that it did or left. Both are
// empty if there was no such worktree. Call [CloseSession] last.
func Remove(ctx context.Context, repo *git.Repo, nameOrPath string) (path string, done []string, err error) {
	if err := Reconnect(repo); err != nil {
		return "", nil, err
	}
	path, err = locate(repo, nameOrPath)
	if err != nil {
		return "", nil, err
	}
	lock, err := lockName(ctx, repo, path)
	if err != nil {
		return "", nil, err
	}
	defer lock.Unlock()
	worktrees, err := repo.AllWorktrees(ctx)
	if err != nil {
		return "", nil, err
	}
	// The caller may stand in the worktree that goes.
	main := git.At(worktrees[0].Path, repo.CommonDir, nil)
	i := slices.IndexFunc(worktrees, func(w git.Worktree) bool { return w.Path == path })
	if i < 0 {
		if _, absent := os.Lstat(path); absent == nil {
			return "", nil, fmt.Errorf("%s is not a worktree of this repository, so it is left alone: "+
				"see `git worktree list`",
				plaintext.QuoteIfUnsafe(path))
		}
		return "", nil, nil
	}
	if i > 0 {
		if err := reviveIfVanished(ctx, repo, path); err != nil {
			return "", nil, err
		}
		if lost, err := Unsaved(ctx, worktrees[0], worktrees[i]); err != nil {
			return "", nil, err
		} else if lost != "" {
			return "", nil, exit.Refusal(fmt.Sprintf(
				"removing %s would lose %s. Commit, move or delete that, then run:\n  treemark worktree remove %s",
				plaintext.QuoteIfUnsafe(path), lost, shell.Quote(nameOrPath)))
		}
	}
	if _, err := main.Output(ctx, "worktree", "remove", "--", path); err != nil {
		return "", nil, err
	}
	done = []string{"Removed " + plaintext.QuoteIfUnsafe(path)}
	if branch := worktrees[i].Branch; strings.HasPrefix(branch, branchPrefix) {
		line, err := dropBranch(ctx, main, branch)
		return path, append(done, line), err
	}
	return path, done, nil
}

// Unsaved says what would go with a worktree, or returns "". It also counts the
// copies of ignored files that were edited there, which git takes no notice of.
func Unsaved(ctx context.Context, main, worktree git.Worktree) (string, error) {
	if lost, err := unsaved.InWorktree(ctx, worktree); lost != "" || err != nil {
		return lost, err
	}
	edited, err := editedCopies(ctx, main.Path, worktree.Path)
	if len(edited) == 0 {
		return "", err
	}
	return "the changes to the ignored " + plaintext.List(edited), err
}

func dropBranch(ctx context.Context, repo *git.Repo, branch string) (string, error) {
	kept := "Kept the branch " + branch
	tip, err := repo.Commit(ctx, "refs/heads/"+branch)
	if err != nil {
		return kept, err
	}
	commits, err := unsaved.Stranded(ctx, repo, unsaved.Move{Tip: tip.ID, Branches: []string{branch}})
	if err != nil || len(commits) > 0 {
		return kept + ", which alone has " + plaintext.List(commits), err
	}
	if _, err := repo.Output(ctx, "branch", "--quiet", "-D", "--", branch); err != nil {
		return kept, err
	}
	return "Deleted the branch " + branch, nil
}
