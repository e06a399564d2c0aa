// Package watcher says when the files of a working tree have changed and then
// settled. It sleeps in between, and leaves out the directories that git ignores.
package watcher

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/sys"
)

const (
	// quiet is longer than the pauses within an editor's save.
	quiet = 40 * time.Millisecond
	// longest ends the wait for quiet when something never stops writing.
	longest = time.Second
)

// A Watcher watches one working tree. Close it when done.
type Watcher struct {
	repo   *git.Repo
	notify *fsnotify.Watcher
}

// A Change is what happened before the tree settled. It may come to nothing.
type Change struct {
	// Paths is from the root. It may not be all of them.
	Paths []string
	// Err means that the watch has ended.
	Err error
}

// New starts to watch. Whatever changes after it returns is reported.
func New(ctx context.Context, repo *git.Repo) (*Watcher, error) {
	notify, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, limitError(err)
	}
	w := &Watcher{repo: repo, notify: notify}
	// The index decides whether an ignored file is in the tree, and whether a conflict is resolved.
	if err := errors.Join(w.add(repo.GitDir), w.addDirectories(ctx)); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Close ends the watch.
func (w *Watcher) Close() { _ = w.notify.Close() }

func limitError(err error) error {
	return fmt.Errorf("cannot watch the working tree (%w): have git ignore its large generated directories, "+
		"or raise the system's limit, which on Linux is under fs.inotify in sysctl", err)
}

func (w *Watcher) add(dir string) error {
	err := w.notify.Add(dir)
	if err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil // Git cannot read it either.
	}
	return limitError(err)
}

// addDirectories watches each directory before it lists it, so that none can appear unseen.
func (w *Watcher) addDirectories(ctx context.Context) error {
	out, err := w.repo.Output(ctx, "status", "--porcelain", "-z", "--no-renames", "--ignored=matching",
		"--untracked-files=normal", "--ignore-submodules=all")
	if err != nil {
		return err
	}
	ignored := map[string]bool{}
	for _, record := range git.SplitNUL(out) {
		if path, ok := strings.CutPrefix(record, "!! "); ok {
			ignored[filepath.Join(w.repo.Root, path)] = true
		}
	}
	for _, dir := range w.notify.WatchList() {
		if !sys.Exists(dir) {
			_ = w.notify.Remove(dir) // If it was moved, its events would still come under the old name.
		}
	}
	return filepath.WalkDir(w.repo.Root, func(path string, entry fs.DirEntry, _ error) error {
		switch {
		case entry == nil || !entry.IsDir():
			return nil
		case ignored[path] || entry.Name() == ".git":
			return filepath.SkipDir
		}
		return w.add(path)
	})
}

// Changes reports each time that the tree settles, until ctx ends.
func (w *Watcher) Changes(ctx context.Context) <-chan Change {
	changes := make(chan Change)
	go func() {
		for ctx.Err() == nil {
			change := w.next(ctx)
			select {
			case changes <- change:
			case <-ctx.Done():
			}
			if change.Err != nil {
				return
			}
		}
	}()
	return changes
}

func (w *Watcher) next(ctx context.Context) (change Change) {
	var settled, overdue <-chan time.Time
	var newDirectories bool
	for waiting := true; waiting; {
		select {
		case <-ctx.Done():
			return Change{Err: ctx.Err()}
		case <-settled:
			waiting = false
		case <-overdue:
			waiting = false
		case err := <-w.notify.Errors:
			newDirectories = newDirectories || err != nil // Events were lost.
		case event, open := <-w.notify.Events:
			if !open {
				return Change{Err: fsnotify.ErrClosed}
			}
			if !w.matters(event.Name) {
				continue
			}
			newDirectories = newDirectories || mayAddDirectories(event)
			if path, err := filepath.Rel(w.repo.Root, event.Name); err == nil {
				change.Paths = append(change.Paths, filepath.ToSlash(path))
			}
		}
		settled = time.After(quiet)
		if overdue == nil {
			overdue = time.After(longest)
		}
	}
	if newDirectories {
		change.Err = w.addDirectories(ctx)
	}
	return change
}

// matters leaves out all of the git directory but the index, since runs write there themselves.
func (w *Watcher) matters(path string) bool {
	return path == w.repo.IndexFile || path != w.repo.GitDir && filepath.Dir(path) != w.repo.GitDir
}

func mayAddDirectories(event fsnotify.Event) bool {
	if filepath.Base(event.Name) == ".gitignore" {
		return true
	}
	info, err := os.Lstat(event.Name)
	return err == nil && info.IsDir()
}
