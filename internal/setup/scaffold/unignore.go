package scaffold

import (
	"context"
	"fmt"

	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/git"
)

// Unignore adds to .gitignore what it takes for git not to ignore a file, and no other.
func (e *Editor) Unignore(ctx context.Context, repo *git.Repo, file string) error {
	var lines []string
	// Git does not look into an ignored directory, so that has to be opened, and its content closed again.
	for path := file; path != "."; path = filetree.Dir(path) {
		isDir := path != file
		probe := path
		if isDir {
			probe += "/."
		}
		if _, err := repo.Output(ctx, "check-ignore", "--quiet", "--no-index", "--", probe); git.Exited(err, 1) {
			break
		} else if err != nil {
			return nil //nolint:nilerr // Git will not say for a path below a link, which it cannot track either.
		}
		if isDir {
			lines = append([]string{"!/" + path + "/", "/" + path + "/*"}, lines...)
		} else {
			lines = []string{"!/" + path}
		}
	}
	for _, line := range lines {
		if err := e.Ignore(line); err != nil {
			return err
		}
	}
	if ignored, _ := repo.Ignored(ctx, []string{file}); len(ignored) > 0 && !e.DryRun {
		e.Notes = append(e.Notes,
			fmt.Sprintf("git still ignores %s: see why with `git check-ignore -v %[1]s`, or run `git add -f %[1]s`", file))
	}
	return nil
}
