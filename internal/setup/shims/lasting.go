package shims

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/report/exit"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/internal/sys"
)

// requireLasting refuses a hooks directory in which the shims would stop
// running without a word: one that husky rewrites, or that new worktrees lack.
func requireLasting(ctx context.Context, repo *git.Repo, dir, hooksPath string) error {
	if strings.HasSuffix(filepath.ToSlash(dir), "/.husky/_") {
		return exit.Refusal("husky rewrites .husky/_ at every package install, and a new worktree has no hooks until then, " +
			"so the checks would stop without a word.\n" +
			"Move what the scripts in .husky run into treemark.toml, and take husky out of the scripts in package.json. " +
			"Then run:\n  git config --unset core.hooksPath && treemark install")
	}
	if !sys.Within(repo.Root, dir) || sys.Within(repo.CommonDir, dir) {
		return nil
	}
	setting := hooksPath
	if setting == "" {
		setting, _ = repo.Line(ctx, "config", "--type=path", "core.hooksPath")
	}
	if setting == "" || filepath.IsAbs(setting) {
		return nil
	}
	ignored, err := repo.Ignored(ctx, []string{filepath.ToSlash(filepath.Join(setting, "pre-commit"))})
	if err != nil || len(ignored) == 0 {
		return err
	}
	return exit.Refusal(fmt.Sprintf("git ignores %s, and core.hooksPath names it by a relative path, "+
		"so a new worktree would have no hooks. To serve every worktree from this one, run:\n"+
		"  git config core.hooksPath %s && treemark install", plaintext.QuoteIfUnsafe(setting), shell.Quote(dir)))
}
