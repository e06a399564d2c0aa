package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/sys"
)

// collectLeftovers copies a check's outputs to the user, and reports whether
// it may have left files for a check that needs it.
func (x *jobExec) collectLeftovers(ctx context.Context, r *result) (leftFiles bool, err error) {
	j := x.job
	isNeeded := false
	for _, other := range x.facts.config.Checks {
		isNeeded = isNeeded || other.On() && slices.Contains(other.Needs, j.Name)
	}
	mayLeave := isNeeded && !j.ReadOnly && j.Unit == ""
	if !mayLeave && len(j.settings.Outputs) == 0 {
		return false, nil
	}
	leftovers, err := x.snapshot.Leftovers(ctx)
	if err != nil {
		return false, err
	}
	leftFiles = mayLeave && len(leftovers) > 0
	outputs := slices.DeleteFunc(leftovers, func(path string) bool { return !j.settings.Outputs.Match(path) })
	x.deliver(ctx, r, outputs, func(root *os.Root, path string) error { return sys.CopyInto(root, path, x.Path(path)) })
	return leftFiles, nil
}

func (w *workspace) writeFiles(ctx context.Context, r *result, files map[string]string) {
	w.deliver(ctx, r, slices.Sorted(maps.Keys(files)), func(root *os.Root, path string) error {
		return sys.Create(root, path, strings.NewReader(files[path]), 0o666)
	})
}

// deliver writes files into the user's tree, but only where git ignores them
// there, so that it can never replace the user's work.
func (w *workspace) deliver(ctx context.Context, r *result, paths []string, write func(root *os.Root, path string) error) {
	if len(paths) == 0 {
		return
	}
	ignored, err := w.userRepo.Ignored(ctx, paths)
	if err == nil {
		err = replaceFiles(w.userRepo.Root, ignored, write)
		r.written = append(r.written, ignored...)
	}
	if err != nil {
		r.notes = append(r.notes, fmt.Sprintf("not every output could be copied back: %v", err))
		return
	}
	slices.Sort(ignored)
	for _, path := range paths {
		if _, found := slices.BinarySearch(ignored, path); !found {
			r.notes = append(r.notes, plaintext.QuoteIfUnsafe(path)+
				" was not written, because git does not ignore it here: add it to .gitignore")
			return
		}
	}
}

func replaceFiles(dir string, paths []string, write func(root *os.Root, path string) error) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var faults []error
	for _, path := range paths {
		// Remove refuses a directory with files in it, which may be the user's.
		if err := root.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			faults = append(faults, err)
			continue
		}
		faults = append(faults, root.MkdirAll(filepath.Dir(path), 0o777), write(root, path))
	}
	return errors.Join(faults...)
}
