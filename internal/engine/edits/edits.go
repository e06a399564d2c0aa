// Package edits is the only code that replaces the user's tracked files. It
// keeps a copy of each first, so that any fix can be undone. Each file is then
// replaced in one rename, and only if it is still what was fixed, so neither an
// edit made meanwhile nor a kill can lose anything.
package edits

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/sys"
)

// A Result says what became of each file. Its paths start at the root.
type Result struct {
	Replaced []string
	// Skipped is the files that were left alone, since they were not what was expected.
	Skipped []string
	// Copies says, after [Undo], where each file's earlier content is.
	Copies map[string]string
}

// Apply brings files over from a snapshot of the tree in listing, at fixedDir,
// into the working tree of repo, which must be able to read and write that tree's objects.
func Apply(
	ctx context.Context, repo *git.Repo, listing *filetree.Listing, fixedDir string, paths []string,
) (Result, error) {
	var result Result
	if len(paths) == 0 {
		return result, nil
	}
	j, err := newJournal(repo, len(listing.ID))
	if err != nil {
		return result, err
	}
	for _, path := range paths {
		entry, opaque := listing.Nearest(path)
		if entry.Path != path {
			entry = filetree.Entry{Path: path}
		}
		prepared := false
		if !opaque {
			if prepared, err = j.prepare(ctx, entry, filepath.Join(fixedDir, path)); err != nil {
				j.discard()
				return Result{}, err
			}
		}
		if !prepared {
			result.Skipped = append(result.Skipped, path)
		}
	}
	if len(j.Edits) == 0 {
		j.discard()
		return result, nil
	}
	if err := j.save(); err != nil {
		return result, err
	}
	for _, e := range j.Edits {
		err = errors.Join(err, j.replace(string(e.Path), e.Before, e.After, &result))
	}
	return result, err
}

// prepare copies both versions of a file into the journal. It reports false if
// the user's file is not the one that entry names, which has no id for a new file.
func (j *journal) prepare(ctx context.Context, entry filetree.Entry, fixedFile string) (bool, error) {
	if !j.isReal(entry.Path) {
		return false, nil
	}
	before, err := j.keep(filepath.Join(j.repo.Root, entry.Path))
	if err != nil {
		return false, err
	}
	after, err := j.keep(fixedFile)
	if err != nil || before.Odd || after.Odd {
		return false, err
	}
	expected := entry.ID
	if expected != "" && before.ID != "" && before.ID != expected {
		// The user's checkout may convert line endings, or filter the file.
		if expected, after, err = j.asCheckedOut(ctx, entry, after); err != nil {
			return false, err
		}
	}
	if before.ID != expected {
		return false, nil
	}
	if before.ID != "" && before.Mode&0o100 == after.Mode&0o100 {
		after.Mode = before.Mode
	}
	j.Edits = append(j.Edits, edit{Path: []byte(entry.Path), Before: before, After: after})
	return true, nil
}

// asCheckedOut returns the id of a file's old content, and its fixed version, as git would write them for the user.
func (j *journal) asCheckedOut(ctx context.Context, entry filetree.Entry, fixed version) (string, version, error) {
	old, err := j.keepFiltered(ctx, entry.Path, entry.ID)
	if err != nil || fixed.ID == "" {
		return old.ID, fixed, err
	}
	id, err := j.store(ctx, entry.Path, fixed)
	if err != nil {
		return "", fixed, err
	}
	converted, err := j.keepFiltered(ctx, entry.Path, id)
	converted.Mode = fixed.Mode
	return old.ID, converted, err
}

// Undo restores the files that the last fix replaced, and what it staged, but for
// those edited since. It reports whether there was a fix to undo.
func Undo(ctx context.Context, repo *git.Repo) (result Result, found bool, err error) {
	j, err := lastJournal(repo)
	if j == nil {
		return result, false, err
	}
	result, err = j.undo(ctx)
	return result, true, err
}

func (j *journal) undo(ctx context.Context) (result Result, err error) {
	result.Copies = map[string]string{}
	for _, e := range j.Edits {
		result.Copies[string(e.Path)] = j.copyOf(e.Before)
		// The fix may have been killed before it got to this file.
		if now, _ := j.versionOf(filepath.Join(j.repo.Root, string(e.Path))); now != e.Before {
			err = errors.Join(err, j.replace(string(e.Path), e.After, e.Before, &result))
		}
	}
	err = errors.Join(err, j.unstage(ctx, result.Skipped))
	if err == nil && len(result.Skipped) == 0 {
		j.discard()
	}
	return result, err
}

// isReal reports whether no link lies between the root and a path.
func (j *journal) isReal(path string) bool {
	dir := filepath.Dir(filepath.Join(j.repo.Root, path))
	return filepath.IsLocal(path) && sys.RealPath(dir) == dir
}

// replace makes a path hold wanted if it still holds expected.
func (j *journal) replace(path string, expected, wanted version, result *Result) error {
	file := filepath.Join(j.repo.Root, path)
	replaced := false
	var err error
	if j.isReal(path) {
		replaced, err = j.renameOver(file, expected, wanted, j.dir)
	}
	if err != nil { // The git directory may be on another file system.
		replaced, err = j.renameOver(file, expected, wanted, filepath.Dir(file))
	}
	if replaced {
		result.Replaced = append(result.Replaced, path)
	} else {
		result.Skipped = append(result.Skipped, path)
	}
	return err
}

// renameOver looks at the file as late as it can.
func (j *journal) renameOver(file string, expected, wanted version, tempDir string) (bool, error) {
	change := func() error { return os.Remove(file) }
	if wanted.ID != "" {
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			return false, err
		}
		temp := filepath.Join(tempDir, ".treemark-fix-"+filepath.Base(j.dir))
		defer os.Remove(temp)
		now := time.Now()
		err := errors.Join(sys.CopyContent(j.copyOf(wanted), temp), os.Chmod(temp, wanted.Mode), os.Chtimes(temp, now, now))
		if err != nil {
			return false, err
		}
		change = func() error { return os.Rename(temp, file) }
	}
	if now, err := j.versionOf(file); err != nil || now.Odd || now.ID != expected.ID {
		return false, err
	}
	err := change()
	return err == nil, err
}
