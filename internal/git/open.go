package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/sys"
)

// ErrNoRepository means that a directory is in no git repository.
var ErrNoRepository = errors.New("not in a git repository: cd into one, or run `git init`")

// Open finds the repository that git would use in dir. In a hook, that takes
// the variables that git has set into account.
func Open(ctx context.Context, dir string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, err
	}
	r := &Repo{Root: dir, env: append(without(os.Environ(), isRedirect), plainOutput...)}
	if !r.locate() {
		if err := r.ask(ctx); err != nil {
			return nil, err
		}
	}
	if os.Getenv("GIT_DIR") != "" {
		r.env = append(r.env, "GIT_DIR="+r.GitDir)
	}
	if os.Getenv("GIT_WORK_TREE") != "" {
		r.env = append(r.env, "GIT_WORK_TREE="+r.Root)
	}
	r.IndexFile = filepath.Join(r.GitDir, "index")
	if index := os.Getenv("GIT_INDEX_FILE"); index != "" {
		r.IndexFile = absolute(r.Root, index)
		r.env = append(r.env, "GIT_INDEX_FILE="+r.IndexFile)
	}
	return r, nil
}

// At returns the repository in gitDir with its working tree at root, cut off
// from the hook or repository that Treemark was started in. Its commands hold
// lock, if there is one.
func At(root, gitDir string, lock *sys.Lock) *Repo {
	// Settings in variables would outrank those of a snapshot.
	env := without(CleanEnv(os.Environ()), func(name string) bool { return name == "GIT_CONFIG_COUNT" })
	return &Repo{
		Root: root, GitDir: gitDir, CommonDir: commonDir(gitDir), IndexFile: filepath.Join(gitDir, "index"),
		env: slices.Concat(env, plainOutput, []string{"GIT_DIR=" + gitDir, "GIT_WORK_TREE=" + root}), lock: lock,
	}
}

// locate reads the usual layouts (see gitrepository-layout) directly, because
// asking git would be a third of what a hook costs.
func (r *Repo) locate() bool {
	if os.Getenv("GIT_WORK_TREE")+os.Getenv("GIT_COMMON_DIR")+os.Getenv("GIT_CEILING_DIRECTORIES") != "" {
		return false
	}
	for root := r.Root; ; root = filepath.Dir(root) {
		if gitDir := DirOf(root); gitDir != "" {
			if given := os.Getenv("GIT_DIR"); given != "" && (root != r.Root || absolute(root, given) != gitDir) {
				return false
			}
			r.Root, r.GitDir, r.CommonDir = root, gitDir, commonDir(gitDir)
			return true
		}
		if exists(filepath.Join(root, "HEAD")) || root == filepath.Dir(root) {
			return false // perhaps a bare repository
		}
	}
}

func (r *Repo) ask(ctx context.Context) error {
	asker := &Repo{Root: r.Root, env: append(os.Environ(), plainOutput...)}
	path := func(flag string) (string, error) {
		out, err := asker.Line(ctx, "rev-parse", "--path-format=absolute", flag)
		return filepath.FromSlash(out), err
	}
	var err error
	if r.GitDir, err = path("--git-dir"); err != nil {
		if strings.Contains(err.Error(), "not a git repository") {
			return fmt.Errorf("%s is %w", r.Root, ErrNoRepository)
		}
		return err
	}
	if r.CommonDir, err = path("--git-common-dir"); err != nil {
		return err
	}
	if r.Root, err = path("--show-toplevel"); err != nil {
		r.Root = r.GitDir
	}
	return nil
}

// DirOf returns the git directory of the working tree whose top is root, or "".
func DirOf(root string) string {
	gitDir := filepath.Join(root, ".git")
	if text, err := os.ReadFile(gitDir); err == nil {
		gitDir = absolute(root, strings.TrimPrefix(strings.TrimRight(string(text), "\r\n"), "gitdir: "))
	}
	if !exists(filepath.Join(gitDir, "HEAD")) {
		return ""
	}
	return gitDir
}

func commonDir(gitDir string) string {
	if text, err := os.ReadFile(filepath.Join(gitDir, "commondir")); err == nil {
		gitDir = absolute(gitDir, strings.TrimRight(string(text), "\r\n"))
	}
	if resolved, err := filepath.EvalSymlinks(gitDir); err == nil {
		return resolved
	}
	return gitDir
}

func absolute(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
