// Package worktree gives each task of a coding agent a git worktree of its own,
// in the user's cache directory, and removes it again without losing work.
package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/loss"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/internal/snapshot"
	"github.com/treemark/treemark/internal/sys"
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
		return "", fmt.Errorf("a worktree's name needs a letter or a digit, and at most %d bytes: choose one such as fix-login", maxName)
	}
	return clean, nil
}

// home is the directory of a repository's worktrees. It is named like that of its snapshots.
func home(repo *git.Repo) (string, error) {
	pool, err := snapshot.PoolDir(repo)
	if err != nil {
		return "", err
	}
	dir, err := sys.CacheDir("worktrees")
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	return filepath.Join(dir, filepath.Base(pool)), err
}

// Create returns the path of the worktree with this name, making it if needed.
// A new branch starts at HEAD.
func Create(ctx context.Context, repo *git.Repo, name string) (string, error) {
	name, err := Sanitise(name)
	if err != nil {
		return "", err
	}
	parent, err := home(repo)
	if err != nil {
		return "", err
	}
	path, branch := filepath.Join(parent, name), branchPrefix+name
	if git.DirOf(path) != "" {
		return path, copyIncluded(ctx, repo, path)
	}
	if left, _ := os.ReadDir(path); len(left) > 0 {
		return "", fmt.Errorf("%s is no longer a worktree, and may hold work: move or delete it, or choose another name", shell.Plain(path))
	}
	if _, absent := os.Lstat(path); absent != nil {
		// If the cache was emptied, git still holds the branch for the worktree that was here.
		_, _ = repo.Output(ctx, "worktree", "remove", "--", path)
	}
	ids, err := repo.Resolve(ctx, "refs/heads/"+branch, "HEAD")
	if err != nil {
		return "", err
	}
	args := []string{"worktree", "add", "--quiet", "--", path, branch}
	if ids[0] == "" {
		if ids[1] == "" {
			return "", errors.New("a worktree starts from a commit, and there is none yet: run `git commit`")
		}
		args = []string{"worktree", "add", "--quiet", "-b", branch, "--", path, ids[1]}
	}
	if _, err := repo.Output(ctx, args...); err != nil {
		return "", err
	}
	return path, copyIncluded(ctx, repo, path)
}

// Remove removes a worktree, given by its name or its absolute path, and then
// its branch if that is an agent's and holds nothing of its own. It returns a
// line for each thing that it did or left, and none if there was no such
// worktree. If there was, call [CloseSession] last.
func Remove(ctx context.Context, repo *git.Repo, nameOrPath string) (done []string, err error) {
	worktrees, err := repo.AllWorktrees(ctx)
	if err != nil {
		return nil, err
	}
	path, err := locate(repo, nameOrPath)
	if err != nil {
		return nil, err
	}
	// The caller may stand in the worktree that goes.
	main := git.At(worktrees[0].Path, repo.CommonDir, nil)
	i := slices.IndexFunc(worktrees, func(w git.Worktree) bool { return w.Path == path })
	if i < 0 {
		if _, absent := os.Lstat(path); absent == nil {
			return nil, fmt.Errorf("%s is not a worktree of this repository, so it is left alone: see `git worktree list`", shell.Plain(path))
		}
		return nil, nil
	}
	if _, absent := os.Lstat(path); absent == nil && i > 0 {
		if lost, err := wouldLose(ctx, worktrees[0], worktrees[i]); err != nil {
			return nil, err
		} else if lost != "" {
			return nil, engine.Refusal(fmt.Sprintf("removing %s would lose %s. Commit, move or delete that, then run:\n  treemark worktree remove %s",
				shell.Plain(path), lost, shell.Quote(nameOrPath)))
		}
	}
	if _, err := main.Output(ctx, "worktree", "remove", "--", path); err != nil {
		return nil, err
	}
	done = []string{"Removed " + shell.Plain(path)}
	if branch := worktrees[i].Branch; strings.HasPrefix(branch, branchPrefix) {
		line, err := dropBranch(ctx, main, branch)
		return append(done, line), err
	}
	return done, nil
}

// wouldLose also counts the included files that were edited in the worktree, which git takes no notice of.
func wouldLose(ctx context.Context, main, worktree git.Worktree) (string, error) {
	if lost, err := loss.InWorktree(ctx, worktree); lost != "" || err != nil {
		return lost, err
	}
	// The main worktree may be bare, or on a branch without the list.
	files, err := included(ctx, git.At(worktree.Path, git.DirOf(worktree.Path), nil), main.Path, worktree.Path)
	edited := slices.DeleteFunc(files, func(file string) bool {
		return !editedSince(filepath.Join(worktree.Path, ".git"), filepath.Join(worktree.Path, file), filepath.Join(main.Path, file))
	})
	if len(edited) == 0 {
		return "", err
	}
	return "the changes to the ignored " + loss.Name(edited), err
}

func locate(repo *git.Repo, nameOrPath string) (string, error) {
	if filepath.IsAbs(nameOrPath) {
		if resolved, err := filepath.EvalSymlinks(nameOrPath); err == nil {
			return resolved, nil
		}
		return filepath.Clean(nameOrPath), nil
	}
	name, err := Sanitise(nameOrPath)
	if err != nil {
		return "", err
	}
	parent, err := home(repo)
	return filepath.Join(parent, name), err
}

func dropBranch(ctx context.Context, repo *git.Repo, branch string) (string, error) {
	kept := "Kept the branch " + branch
	tip, err := repo.Commit(ctx, "refs/heads/"+branch)
	if err != nil {
		return kept, err
	}
	commits, err := loss.Stranded(ctx, repo, loss.Move{Tip: tip.ID, Branches: []string{branch}})
	if err != nil || len(commits) > 0 {
		return kept + ", which alone has " + loss.Name(commits), err
	}
	if _, err := repo.Output(ctx, "branch", "--quiet", "-D", "--", branch); err != nil {
		return kept, err
	}
	return "Deleted the branch " + branch, nil
}

// CloseSession ends the tmux session with a worktree's name, if there is one.
// That may be the session in which this process runs.
func CloseSession(ctx context.Context, nameOrPath string) {
	if filepath.IsAbs(nameOrPath) {
		nameOrPath = filepath.Base(nameOrPath)
	}
	if name, err := Sanitise(nameOrPath); err == nil {
		// Without "=", tmux would also take a session whose name only starts so.
		_ = exec.CommandContext(ctx, "tmux", "kill-session", "-t", "="+name).Run()
	}
}
