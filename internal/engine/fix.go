package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/git"
)

// A FixOutcome is what [Tree.Fix] did. Its paths start at the root.
type FixOutcome struct {
	Fixed []string
	// Kept is the files that were left alone because the user's copy is no
	// longer the one that was fixed.
	Kept []string
	// Failed holds the checks whose fix failed or could not run.
	Failed []*CheckOutcome
}

// Fix applies the checks' fixes to the working tree, which t must be. If files
// is not nil, it runs only the fixes that work by file, on those files, and
// passes over one whose program is missing.
//
// The fixes run in the snapshot. Each result then replaces the user's file in
// one rename, and only if that file is still what was fixed, so neither an
// edit made meanwhile nor a kill can lose anything.
func (t *Tree) Fix(ctx context.Context, files []string) (_ *FixOutcome, err error) {
	r := t.newRun(Request{Tier: config.CI})
	defer r.close()
	if r.config, err = t.Config(ctx); err != nil {
		return nil, err
	}
	if err := r.loadSource(ctx); err != nil {
		return nil, err
	}
	var wanted func(string) bool
	if files != nil {
		wanted = func(path string) bool { return slices.Contains(files, path) }
	}
	outcome := &FixOutcome{}
	for _, check := range checks.For(r.source) {
		if !check.Fixes(files) {
			continue
		}
		failed, err := r.fixOne(ctx, check, wanted)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case files != nil && errors.Is(err, checks.ErrMissingTool):
		case err != nil && (r.snapshot == nil || errors.Is(err, context.DeadlineExceeded)):
			return nil, fmt.Errorf("the fix of %s did not end, so nothing was changed: %w", check.Name, err)
		case err != nil:
			outcome.Failed = append(outcome.Failed, &CheckOutcome{Name: check.Name, Status: Broken, Reason: err.Error()})
		case failed != nil:
			outcome.Failed = append(outcome.Failed, failed)
		}
	}
	if r.snapshot == nil {
		return outcome, nil
	}
	return outcome, r.applyFixes(ctx, wanted, outcome)
}

func (r *run) fixOne(ctx context.Context, check checks.Check, wanted func(string) bool) (*CheckOutcome, error) {
	runner, err := checks.NewRunner(ctx, r.source, check)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, check.Limit())
	defer cancel()
	if err := runner.Fix(ctx, wanted); err != nil || len(runner.Failures) == 0 {
		return nil, err
	}
	failed := &CheckOutcome{Name: check.Name, Status: Failed}
	for _, failure := range runner.Failures {
		failure.Remedy = ""
		failed.Failures = append(failed.Failures, r.locate(failure))
	}
	return failed, nil
}

func (r *run) applyFixes(ctx context.Context, wanted func(string) bool, outcome *FixOutcome) error {
	changes, err := r.snapshot.Changes(ctx)
	if err != nil {
		return err
	}
	var before []git.Entry
	for _, change := range changes {
		entry, existed := r.source.Listing.Find(change.Path)
		switch {
		case wanted != nil && !wanted(change.Path):
		case !existed:
			err = errors.Join(err, r.applyFix(ctx, git.Entry{Path: change.Path}, nil, outcome))
		case entry.Mode.Regular():
			before = append(before, entry)
		default:
			outcome.Kept = append(outcome.Kept, change.Path)
		}
	}
	return errors.Join(err, r.Objects().ReadFiles(ctx, before, func(entry git.Entry, content []byte) error {
		return r.applyFix(ctx, entry, content, outcome)
	}))
}

// applyFix brings one file over. Its entry has no id if the fix created it.
func (r *run) applyFix(ctx context.Context, entry git.Entry, before []byte, outcome *FixOutcome) error {
	from, to := filepath.Join(r.snapshot.Dir, entry.Path), filepath.Join(r.Repo.Root, entry.Path)
	fixed, err := readRegular(from)
	if err != nil {
		return err
	}
	current, err := readRegular(to)
	if err != nil {
		return err
	}
	expected := file{content: string(before), exists: entry.ID != ""}
	if expected.exists && current.exists && current.content != expected.content {
		// The user's checkout may convert line endings, or filter the file.
		if expected.content, fixed.content, err = r.asCheckedOut(ctx, entry, fixed.content); err != nil {
			return err
		}
	}
	_, belowLink := r.source.Listing.Owner(entry.Path)
	if belowLink || fixed.odd || !current.is(expected) {
		outcome.Kept = append(outcome.Kept, entry.Path)
		return nil
	}
	if current.exists && current.mode&0o100 == fixed.mode&0o100 {
		fixed.mode = current.mode
	}
	replaced, err := replace(to, expected, fixed, r.Repo.GitDir)
	if err != nil {
		// The git directory may be on another file system.
		replaced, err = replace(to, expected, fixed, filepath.Dir(to))
	}
	if replaced {
		outcome.Fixed = append(outcome.Fixed, entry.Path)
	} else {
		outcome.Kept = append(outcome.Kept, entry.Path)
	}
	return err
}

// asCheckedOut returns a file's old and fixed content as git would write them for the user.
func (r *run) asCheckedOut(ctx context.Context, entry git.Entry, fixed string) (_, _ string, err error) {
	objects, path := r.Objects(), "--path="+entry.Path
	before, err := objects.Output(ctx, "cat-file", "--filters", path, entry.ID)
	if err != nil {
		return "", "", err
	}
	id, err := objects.Feed(ctx, fixed, "-c", "core.safecrlf=false", "hash-object", "-w", "--stdin", path)
	if err != nil {
		return "", "", err
	}
	fixed, err = objects.Output(ctx, "cat-file", "--filters", path, strings.TrimSpace(id))
	return before, fixed, err
}

// A file is what is at a path. It is odd if that is neither a regular file nor nothing.
type file struct {
	content     string
	mode        fs.FileMode
	exists, odd bool
}

func (f file) is(other file) bool {
	return !f.odd && f.exists == other.exists && f.content == other.content
}

func readRegular(path string) (file, error) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return file{}, nil
	}
	if err != nil || !info.Mode().IsRegular() {
		return file{odd: true}, err
	}
	content, err := os.ReadFile(path)
	return file{content: string(content), mode: info.Mode().Perm(), exists: true}, err
}

// replace makes path hold fixed if it still holds expected. It looks as late as it can.
func replace(path string, expected, fixed file, tempDir string) (replaced bool, err error) {
	change := func() error { return os.Remove(path) }
	if fixed.exists {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return false, err
		}
		temp, err := os.CreateTemp(tempDir, ".treemark-fix-")
		if err != nil {
			return false, err
		}
		defer os.Remove(temp.Name())
		_, err = temp.WriteString(fixed.content)
		if err := errors.Join(err, temp.Chmod(fixed.mode), temp.Close()); err != nil {
			return false, err
		}
		change = func() error { return os.Rename(temp.Name(), path) }
	}
	if current, err := readRegular(path); err != nil || !current.is(expected) {
		return false, err
	}
	err = change()
	return err == nil, err
}
