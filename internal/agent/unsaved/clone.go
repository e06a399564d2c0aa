package unsaved

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
)

// A Linked is a worktree that `git worktree add` has made.
type Linked struct {
	// Path is where git believes it to be, and GitDir holds its HEAD and its index.
	Path, GitDir string
}

// LinkedWorktrees reads the records in a clone's git directory, without starting git.
func LinkedWorktrees(commonDir string) (worktrees []Linked) {
	parent := filepath.Join(commonDir, "worktrees")
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		gitDir := filepath.Join(parent, entry.Name())
		text, err := os.ReadFile(filepath.Join(gitDir, "gitdir"))
		if err != nil {
			continue
		}
		link := filepath.FromSlash(strings.TrimRight(string(text), "\r\n"))
		if !filepath.IsAbs(link) {
			link = filepath.Join(gitDir, link)
		}
		worktrees = append(worktrees, Linked{Path: filepath.Dir(link), GitDir: gitDir})
	}
	return worktrees
}

// InCheckout says what would go with the directory of a clone or a worktree, or returns "".
func InCheckout(ctx context.Context, root string) (string, error) {
	lost, err := InWorktree(ctx, git.Worktree{Path: root})
	if lost != "" || err != nil {
		return lost, err
	}
	return inLinked(ctx, filepath.Join(root, ".git"))
}

// InGitDir says what would go with part, which is all or some of the git directory of the clone at root.
func InGitDir(ctx context.Context, root, part string) (string, error) {
	repo := git.At(root, git.DirOf(root), nil)
	if part == filepath.Join(repo.GitDir, "worktrees") {
		return inLinked(ctx, repo.GitDir)
	}
	if lost, err := neverPushed(ctx, repo); lost != "" || err != nil {
		return lost, err
	}
	edits, err := Edits(ctx, repo, root, nil)
	if err != nil {
		return "", err
	}
	for _, edit := range edits {
		if edit.Staged && edit.Unstaged {
			return "the staged version of " + plaintext.QuoteIfUnsafe(edit.Path), nil
		}
	}
	return inLinked(ctx, repo.GitDir)
}

// inLinked looks into the worktrees of a clone, which stop working without it.
func inLinked(ctx context.Context, commonDir string) (string, error) {
	for _, linked := range LinkedWorktrees(commonDir) {
		if git.DirOf(linked.Path) == "" {
			continue
		}
		if lost, err := Uncommitted(ctx, linked.Path); lost != "" || err != nil {
			return lost + " in " + plaintext.QuoteIfUnsafe(linked.Path), err
		}
	}
	return "", nil
}

// neverPushed describes the commits of a clone, its stash included, that no remote is known to have.
func neverPushed(ctx context.Context, repo *git.Repo) (string, error) {
	own, err := repo.Output(ctx, "rev-list", "--exclude=refs/tags/*", "--all", "--no-commit-header", "--format=%h (%s)",
		"--not", "--remotes")
	if own == "" {
		return "", err
	}
	return "commits that were never pushed: " + plaintext.List(git.SplitLines(own)), err
}
