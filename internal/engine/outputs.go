package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/shell"
)

// collectLeftovers copies a check's outputs to the user, and reports whether
// it may have left files for a check that needs it.
func (r *run) collectLeftovers(ctx context.Context, j *job) (leftFiles bool, err error) {
	needed := slices.ContainsFunc(r.names, func(name string) bool { return slices.Contains(r.config.Checks[name].Needs, j.Name) })
	needed = needed && j.Run != "" && j.Files == nil
	if !needed && len(j.Outputs) == 0 {
		return false, nil
	}
	leftovers, err := r.snapshot.Leftovers(ctx)
	if err != nil {
		return false, err
	}
	leftFiles = needed && len(leftovers) > 0
	outputs := slices.DeleteFunc(leftovers, func(path string) bool { return !j.Outputs.Match(path) })
	r.deliver(ctx, outputs, func(root *os.Root, path string) error {
		from := filepath.Join(r.snapshot.Dir, path)
		if target, err := os.Readlink(from); err == nil {
			return root.Symlink(target, path)
		}
		source, err := os.Open(from)
		if err != nil {
			return err
		}
		defer source.Close()
		info, err := source.Stat()
		if err != nil {
			return err
		}
		return create(root, path, source, info.Mode().Perm())
	})
	return leftFiles, nil
}

func (r *run) writeFiles(ctx context.Context, files map[string]string) {
	r.deliver(ctx, slices.Sorted(maps.Keys(files)), func(root *os.Root, path string) error {
		return create(root, path, strings.NewReader(files[path]), 0o666)
	})
}

// deliver writes files into the user's tree, but only where git ignores them
// there, so that it can never replace the user's work.
func (r *run) deliver(ctx context.Context, paths []string, write func(root *os.Root, path string) error) {
	if len(paths) == 0 {
		return
	}
	ignored, err := r.Repo.Ignored(ctx, paths)
	if err == nil && len(ignored) < len(paths) {
		slices.Sort(ignored)
		i := slices.IndexFunc(paths, func(path string) bool { _, found := slices.BinarySearch(ignored, path); return !found })
		r.note(shell.Plain(paths[max(i, 0)]) + " was not written, because git does not ignore it here: add it to .gitignore")
	}
	root, openErr := os.OpenRoot(r.Repo.Root)
	if err = errors.Join(err, openErr); openErr == nil {
		defer root.Close()
		r.mu.Lock()
		r.outcome.Written = append(r.outcome.Written, ignored...)
		r.mu.Unlock()
		for _, path := range ignored {
			if removeErr := root.Remove(path); !errors.Is(removeErr, fs.ErrNotExist) {
				err = errors.Join(err, removeErr)
			}
			err = errors.Join(err, root.MkdirAll(filepath.Dir(path), 0o777), write(root, path))
		}
	}
	if err != nil {
		r.note(fmt.Sprintf("not every output could be copied back: %v", err))
	}
}

func create(root *os.Root, path string, content io.Reader, mode fs.FileMode) error {
	file, err := root.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
