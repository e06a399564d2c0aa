package edits

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/git"
)

// A staging is a file's change in the index.
type staging struct{ Before, After git.IndexEntry }

// ApplyStaged brings files over from a snapshot of the staged tree in listing, at
// fixedDir, into the index, and merges the same changes into the working files.
// It changes all of them or none: the result's Skipped names those that were in the way.
//
// The working files go first. A kill then leaves at worst a fix that is not staged yet.
func ApplyStaged(
	ctx context.Context, repo *git.Repo, listing *filetree.Listing, fixedDir string, paths []string,
) (Result, error) {
	if len(paths) == 0 {
		return Result{}, nil
	}
	j, err := newJournal(repo, len(listing.ID))
	if err != nil {
		return Result{}, err
	}
	conflicts, err := j.prepareAllStaged(ctx, listing, fixedDir, paths)
	if err == nil && len(conflicts) == 0 {
		err = j.save()
	}
	if err != nil || len(conflicts) > 0 {
		j.discard()
		return Result{Skipped: conflicts}, err
	}
	var result Result
	for _, e := range j.Edits {
		err = errors.Join(err, j.replace(string(e.Path), e.Before, e.After, &result))
	}
	// From here on, an interrupt would do more harm than the rest of the work.
	ctx = context.WithoutCancel(ctx)
	if err == nil && len(result.Skipped) == 0 {
		result.Skipped, err = j.stage(ctx)
	}
	if err != nil || len(result.Skipped) > 0 {
		_, undoErr := j.undo(ctx)
		return Result{Skipped: result.Skipped}, errors.Join(err, undoErr)
	}
	return result, nil
}

func (j *journal) prepareAllStaged(
	ctx context.Context, listing *filetree.Listing, fixedDir string, paths []string,
) (conflicts []string, err error) {
	index, err := j.repo.IndexEntries(ctx)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		var staged git.IndexEntry
		entry, opaque := listing.Nearest(path)
		if entry.Path == path {
			staged = git.IndexEntry{Mode: entry.Mode, ID: entry.ID}
		}
		prepared := false
		if !opaque && index[path] == staged && j.isReal(path) {
			if prepared, err = j.prepareStaged(ctx, path, staged, filepath.Join(fixedDir, path)); err != nil {
				return nil, err
			}
		}
		if !prepared {
			conflicts = append(conflicts, path)
		}
	}
	return conflicts, nil
}

// prepareStaged works out a file's new entry and new content. It reports false if the unstaged edits are in the way.
func (j *journal) prepareStaged(ctx context.Context, path string, staged git.IndexEntry, fixedFile string) (bool, error) {
	working, err := j.keep(filepath.Join(j.repo.Root, path))
	if err != nil {
		return false, err
	}
	fixed, err := j.keep(fixedFile)
	if err != nil || working.Odd || fixed.Odd {
		return false, err
	}
	change := &staging{Before: staged}
	if fixed.ID != "" {
		change.After.Mode = modeAfter(staged, fixed)
		if change.After.ID, err = j.store(ctx, path, fixed); err != nil {
			return false, err
		}
	}
	merged, ok, err := j.carryOver(ctx, path, *change, working)
	if err != nil || !ok {
		return false, err
	}
	switch {
	case merged.ID == "":
	case working.ID != "" && change.Before.Mode == change.After.Mode:
		merged.Mode = working.Mode
	default:
		merged.Mode = fixed.Mode
	}
	j.Edits = append(j.Edits, edit{Path: []byte(path), Before: working, After: merged, Staging: change})
	return true, nil
}

func modeAfter(staged git.IndexEntry, fixed version) filetree.Mode {
	switch {
	case runtime.GOOS == "windows" && staged.ID != "":
		return staged.Mode // Its files have no such bit.
	case fixed.Mode&0o100 != 0:
		return "100755"
	}
	return "100644"
}

// carryOver returns the working file with the change that is made to its entry. The file
// may be as git would check it out, or as git stores it, as when an editor chose its line ends.
func (j *journal) carryOver(ctx context.Context, path string, change staging, working version) (version, bool, error) {
	for _, as := range [][]string{filtered(path), {"blob"}} {
		before, err := j.keepBlob(ctx, as, change.Before.ID)
		if err != nil {
			return version{}, false, err
		}
		after, err := j.keepBlob(ctx, as, change.After.ID)
		if err != nil {
			return version{}, false, err
		}
		if working.ID == before.ID || working.ID == after.ID {
			return after, true, nil
		}
		if working.ID == "" || before.ID == "" || after.ID == "" {
			continue
		}
		merged, err := j.keepOutput(ctx, "merge-file", "--stdout", "--quiet",
			j.copyOf(working), j.copyOf(before), j.copyOf(after))
		// Git fails for conflicts, and for binary files.
		if _, failed := errors.AsType[*git.Error](err); !failed {
			return merged, err == nil, err
		}
	}
	return version{}, false, nil
}

// keepBlob keeps what `git cat-file` prints of a blob, if there is one.
func (j *journal) keepBlob(ctx context.Context, options []string, id string) (version, error) {
	if id == "" {
		return version{}, nil
	}
	args := append([]string{"cat-file"}, options...)
	return j.keepOutput(ctx, append(args, id)...)
}

// keepOutput keeps what a git command prints.
func (j *journal) keepOutput(ctx context.Context, args ...string) (v version, err error) {
	read := func(content io.Reader) (err error) {
		v.ID, err = j.keepContent(content)
		return err
	}
	err = j.repo.Stream(ctx, nil, read, args...)
	return v, err
}

// stage changes the index, unless it has changed meanwhile at the paths that it returns.
func (j *journal) stage(ctx context.Context) (changed []string, err error) {
	changes := map[string]staging{}
	for _, e := range j.Edits {
		changes[string(e.Path)] = *e.Staging
	}
	entries, changed, err := movable(ctx, j.repo, changes)
	if err != nil || len(changed) > 0 {
		return changed, err
	}
	if err := j.repo.SetIndexEntries(entries, j.IDLength); err != nil {
		return nil, err
	}
	file, onlyPaths := j.repo.CommitsOnlyPaths()
	if !onlyPaths {
		return nil, nil
	}
	// Otherwise the commit would be followed by a staged change that takes the fix back.
	own := j.repo.WithIndex(file)
	if entries, _, err = movable(ctx, own, changes); err != nil {
		return nil, err
	}
	return nil, own.SetIndexEntries(entries, j.IDLength)
}

// unstage takes the edits back in the index, where that still has them, but for those of the kept files.
func (j *journal) unstage(ctx context.Context, kept []string) error {
	reversals := map[string]staging{}
	for _, e := range j.Edits {
		if e.Staging != nil && !slices.Contains(kept, string(e.Path)) {
			reversals[string(e.Path)] = staging{Before: e.Staging.After, After: e.Staging.Before}
		}
	}
	if len(reversals) == 0 {
		return nil
	}
	entries, _, err := movable(ctx, j.repo, reversals)
	if err != nil || len(entries) == 0 {
		return err
	}
	for _, entry := range entries {
		if entry.ID == "" {
			continue
		}
		if _, err := j.repo.Output(ctx, "cat-file", "-e", entry.ID); err != nil {
			return errors.New("git no longer has what was staged before the fix, so only the working files are restored")
		}
	}
	return j.repo.SetIndexEntries(entries, j.IDLength)
}

// movable returns the new entries of the changes whose old ones an index has, and the paths of the others.
func movable(
	ctx context.Context, repo *git.Repo, changes map[string]staging,
) (entries map[string]git.IndexEntry, others []string, err error) {
	index, err := repo.IndexEntries(ctx)
	entries = map[string]git.IndexEntry{}
	for path, change := range changes {
		if index[path] == change.Before {
			entries[path] = change.After
		} else {
			others = append(others, path)
		}
	}
	slices.Sort(others)
	return entries, others, err
}
