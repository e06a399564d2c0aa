package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/treemark/treemark/internal/sys"
)

// A Scratch is a repository seen through a copy of its index and an object
// directory of our own. Git can stage and write trees in it without changing
// anything of the user's. Its objects last until Close.
type Scratch struct {
	*Repo
	Objects string

	findHooks sync.Once
	hooksOff  Settings
}

// NewScratch starts a scratch view of r with an empty index.
func (r *Repo) NewScratch() (*Scratch, error) {
	dir, err := sys.TempDir()
	if err != nil {
		return nil, err
	}
	index := filepath.Join(dir, "index")
	view := r.With("GIT_INDEX_FILE="+index, "GIT_OBJECT_DIRECTORY="+dir,
		"GIT_ALTERNATE_OBJECT_DIRECTORIES="+Quote(r.ObjectDir()))
	view.IndexFile = index
	return &Scratch{Repo: view, Objects: dir}, nil
}

// ObjectDir is where the repository keeps its objects.
func (r *Repo) ObjectDir() string { return filepath.Join(r.CommonDir, "objects") }

// CopyIndex starts a scratch view of r with a copy of its index.
func (r *Repo) CopyIndex() (*Scratch, error) {
	s, err := r.NewScratch()
	if err != nil {
		return nil, err
	}
	// The copy keeps its modification time: git needs that to notice an edit
	// made in the same second as the last `git add`.
	if err := sys.CopyContent(r.IndexFile, s.IndexFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.Close()
		return nil, fmt.Errorf("copying the index (%w): free some space, or %s", err, sys.MoveCacheAdvice())
	}
	return s, nil
}

// Close removes the scratch index and objects.
func (s *Scratch) Close() { _ = os.RemoveAll(s.Objects) }

// indexing keeps a write to the scratch index from having effects beyond it.
func (s *Scratch) indexing(ctx context.Context, args ...string) []string {
	s.findHooks.Do(func() {
		var settings Settings
		if s.mayDefineHooks() {
			settings, _ = s.Settings(ctx) // If that fails, so does the command.
		}
		s.hooksOff = settings.HooksOff()
	})
	options := []string{"-c", "core.splitIndex=false", "-c", "core.safecrlf=false"}
	for _, setting := range s.hooksOff {
		options = append(options, "-c", setting.Key+"="+setting.Value)
	}
	return append(options, SmallMemory(args...)...)
}

// WriteTree returns the id of the tree in the scratch index.
func (s *Scratch) WriteTree(ctx context.Context) (string, error) {
	id, err := s.Line(ctx, s.indexing(ctx, "write-tree", "--missing-ok")...)
	if err != nil {
		if unmerged := s.requireMerged(ctx); unmerged != nil {
			return "", unmerged
		}
	}
	return id, err
}

func (r *Repo) requireMerged(ctx context.Context) error {
	out, err := r.Output(ctx, "ls-files", "-z", "--unmerged", "--sparse")
	if err != nil || out == "" {
		return err
	}
	_, path, _ := strings.Cut(SplitNUL(out)[0], "\t")
	return fmt.Errorf("%q is unmerged: resolve the conflicts and `git add` the files", path)
}

// StageAll stages in the scratch index what `git add -A` would stage in user,
// less nested repositories and the file that Mage writes while it starts.
func (s *Scratch) StageAll(ctx context.Context, user *Repo) error {
	var group errgroup.Group
	if user.PeekTree() == "" { // An index with conflicts has no tree.
		group.Go(func() error { return user.requireMerged(ctx) })
	}
	warnings, err := s.add(ctx, nil)
	if err := group.Wait(); err != nil {
		return err
	}
	if err == nil && !strings.Contains(warnings, "embedded git repository") {
		return nil
	}
	// Git made a gitlink of a nested repository, died on an empty one, or met a
	// file as it was being deleted. These are rare, so only now look and retry.
	untracked, err := user.Untracked(ctx)
	if err != nil {
		return err
	}
	nested := slices.DeleteFunc(untracked, func(path string) bool { return !strings.HasSuffix(path, "/") })
	_ = os.Remove(s.IndexFile)
	if err := sys.CopyContent(user.IndexFile, s.IndexFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_, err = s.add(ctx, nested)
	return err
}

func (s *Scratch) add(ctx context.Context, except []string) (warnings string, err error) {
	args := s.indexing(ctx, "add", "--all", "--sparse", "--", ".", ":(exclude,glob)**/mage_output_file.go")
	for _, path := range except {
		args = append(args, ":(exclude,literal)"+path)
	}
	return s.run(ctx, nil, io.Discard, args)
}

// Stage stages these paths in the scratch index as they are on disk.
func (s *Scratch) Stage(ctx context.Context, paths []string) error {
	args := s.indexing(ctx, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	_, err := s.OutputWithStdin(ctx, Terminate(paths, "\x00"), args...)
	return err
}

// CommitTree writes a commit of tree on top of its parents.
func (s *Scratch) CommitTree(ctx context.Context, tree string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", "-m", "Uncommitted changes", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return s.With("GIT_AUTHOR_NAME=Treemark", "GIT_AUTHOR_EMAIL=treemark@localhost",
		"GIT_COMMITTER_NAME=Treemark", "GIT_COMMITTER_EMAIL=treemark@localhost").Line(ctx, args...)
}

// Untracked lists the files that are neither in the index nor ignored. A
// nested repository is listed as its directory, with a final slash.
func (r *Repo) Untracked(ctx context.Context) ([]string, error) {
	out, err := r.Output(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	return SplitNUL(out), err
}

// Ignored returns those of paths that git ignores and does not track.
func (r *Repo) Ignored(ctx context.Context, paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	// "./" keeps a name that starts with a colon from being read as magic.
	out, err := r.OutputWithStdin(ctx, "./"+strings.Join(paths, "\x00./")+"\x00", "check-ignore", "-z", "--stdin")
	if Exited(err, 1) {
		return nil, nil
	}
	ignored := SplitNUL(out)
	for i, path := range ignored {
		ignored[i] = strings.TrimPrefix(path, "./")
	}
	return ignored, err
}
