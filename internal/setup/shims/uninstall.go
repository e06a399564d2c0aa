package shims

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/sys"
)

// Uninstall removes the shims and puts back the hooks and the core.hooksPath
// that were there. It returns how many shims it removed, and what it had to leave.
func Uninstall(ctx context.Context, repo *git.Repo) (removed int, notes []string, err error) {
	local, err := repo.Settings(ctx, "--local")
	if err != nil {
		return 0, nil, err
	}
	dir, err := Dir(ctx, repo)
	if err != nil {
		return 0, nil, err
	}
	if local.Has(previousSetting) {
		// Committed shims are the team's. Once git stops using them, they do no harm.
		if tracked, _ := repo.Output(ctx, "ls-files", "--", ":(literal)"+filepath.Join(dir, "pre-commit")); tracked != "" {
			notes = append(notes, "the committed shims in "+dir+" stay, but git no longer runs them here")
		} else if removed, notes, err = removeShims(dir); err != nil {
			return removed, notes, err
		}
		_ = os.Remove(dir) // only if it is empty
		if err := restoreHooksPath(ctx, repo, local); err != nil {
			return removed, notes, err
		}
		if dir, err = Dir(ctx, repo); err != nil {
			return removed, notes, err
		}
	}
	if inside, err := inRepository(ctx, repo, dir); err != nil || !inside {
		return removed, notes, err
	}
	more, moreNotes, err := removeShims(dir)
	binaryNotes, binaryErr := removeBinary(repo)
	return removed + more, slices.Concat(notes, moreNotes, binaryNotes), errors.Join(err, binaryErr)
}

func restoreHooksPath(ctx context.Context, repo *git.Repo, local git.Settings) (err error) {
	if previous := local.Get(previousSetting); previous != "" {
		_, err = repo.Output(ctx, "config", "--local", "--", "core.hooksPath", previous)
	} else if local.Has("core.hookspath") {
		_, err = repo.Output(ctx, "config", "--local", "--unset-all", "core.hooksPath")
	}
	if err == nil {
		_, err = repo.Output(ctx, "config", "--local", "--unset-all", previousSetting)
	}
	return err
}

func removeShims(dir string) (removed int, notes []string, err error) {
	for _, name := range Names() {
		path := filepath.Join(dir, name)
		if _, unedited := IsShim(path + fenceSuffix); unedited {
			err = errors.Join(err, os.Remove(path+fenceSuffix))
		}
		switch ours, unedited := IsShim(path); {
		case ours && !unedited:
			notes = append(notes, path+" has been edited, so it stays: delete it yourself")
		case !ours && sys.Exists(path):
		case sys.Exists(path + ChainedSuffix):
			removed++
			err = errors.Join(err, os.Rename(path+ChainedSuffix, path))
		case ours:
			removed++
			err = errors.Join(err, os.Remove(path))
		}
	}
	return removed, notes, err
}
