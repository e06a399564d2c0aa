package commitrules

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/treemark/treemark/classify"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/report/exit"
	"github.com/treemark/treemark/internal/shell"
)

// AllowProtected is the variable that, set to 1, lets a commit onto a protected branch.
const AllowProtected = "TREEMARK_ALLOW_PROTECTED"

// Protected refuses a commit on a protected branch.
func Protected(ctx context.Context, repo *git.Repo, cfg *config.Config) error {
	if len(cfg.Commit.Protected) == 0 || os.Getenv(AllowProtected) == "1" {
		return nil
	}
	ref, err := repo.Line(ctx, "symbolic-ref", "--quiet", "HEAD")
	if git.Exited(err, 1) {
		return nil // HEAD is detached.
	}
	branch := strings.TrimPrefix(ref, "refs/heads/")
	isBranch := func(pattern string) bool { return glob.Exactly(pattern, branch) }
	if err != nil || !slices.ContainsFunc(cfg.Commit.Protected, isBranch) {
		return err
	}
	return exit.Refusal(fmt.Sprintf("%s is a protected branch. "+
		"For one deliberate commit, such as a squash merge, run:\n  %s=1 git commit\n"+
		"Otherwise take your changes to a branch:\n  git switch -c NAME", plaintext.QuoteIfUnsafe(branch), AllowProtected))
}

// Changelog refuses a branch that changes code and not the changelog. A change
// that is in doubt has no list of paths, so there is nothing to hold against it.
func Changelog(cfg *config.Config, change classify.Result) error {
	if cfg.Commit.Changelog == "" || change.Doubt != "" || !change.Classes[classify.Code] {
		return nil
	}
	file := path.Clean(cfg.Commit.Changelog)
	// It may be a directory with a file for each entry.
	isEntry := func(changed classify.Path) bool { return strings.HasPrefix(changed.Path+"/", file+"/") }
	if slices.ContainsFunc(change.Paths, isEntry) {
		return nil
	}
	return exit.Refusal(fmt.Sprintf("the branch needs an entry in %s, since %s. "+
		"Write one, then run:\n  git add %s && git commit",
		plaintext.QuoteIfUnsafe(file), change.Summary(), shell.Quote(shell.Operand(file))))
}
