package worktree

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/internal/sys"
)

// A Request says which worktree is wanted.
type Request struct {
	// Name is made up if it is "".
	Name string
	// From is the revision at which a new branch starts. The default is HEAD.
	From string
	// Output gets what the setup line prints. If it is nil, that is shown only on a failure.
	Output io.Writer
}

// A creation is the work on one [Request].
type creation struct {
	Request
	repo         *git.Repo
	config       *settings.Config
	path, branch string
}

// Create returns the path of the worktree with a name, making it if needed.
// If that fails, it removes what it has made.
func Create(ctx context.Context, repo *git.Repo, req Request) (path string, err error) {
	c := &creation{Request: req, repo: repo}
	c.Name = cmp.Or(c.Name, "task-"+strings.ToLower(rand.Text()[:6]))
	c.config, err = settings.OnDisk(repo.Root)
	if err != nil {
		return "", err
	}
	if err := Reconnect(repo); err != nil {
		return "", err
	}
	c.path, err = pathOf(repo, c.Name)
	if err != nil {
		return "", err
	}
	c.branch = branchPrefix + filepath.Base(c.path)
	lock, err := lockName(ctx, repo, c.path)
	if err != nil {
		return "", err
	}
	defer lock.Unlock()
	start, isNewBranch, err := c.start(ctx)
	if err != nil {
		return "", err
	}
	if err := reviveIfVanished(ctx, repo, c.path); err != nil {
		return "", err
	}
	if git.DirOf(c.path) != "" {
		return c.path, c.prepare(ctx)
	}
	if left, _ := os.ReadDir(c.path); len(left) > 0 {
		return "", fmt.Errorf("%s is no longer a worktree, and may hold work: move or delete it, or choose another name",
			plaintext.QuoteIfUnsafe(c.path))
	}
	if err := c.add(ctx, start, isNewBranch); err != nil {
		return "", errors.Join(err, c.undo(context.WithoutCancel(ctx), start, isNewBranch))
	}
	return c.path, nil
}

// start returns the commit that the branch is on, or is to start at.
func (c *creation) start(ctx context.Context) (id string, isNewBranch bool, err error) {
	ids, err := c.repo.Resolve(ctx, "refs/heads/"+c.branch, "HEAD")
	if err != nil {
		return "", false, err
	}
	existing, wanted := ids[0], ids[1]
	if c.From != "" {
		commit, err := c.repo.Commit(ctx, c.From)
		if err != nil {
			return "", false, err
		}
		wanted = commit.ID
	}
	switch {
	case existing != "" && c.From != "" && existing != wanted:
		return "", false, fmt.Errorf("the branch %s exists, and is not at %q: leave out --from to go on with it, "+
			"or choose another name", c.branch, c.From)
	case existing == "" && wanted == "":
		return "", false, errors.New("a worktree starts from a commit, and there is none yet: run `git commit`")
	}
	return cmp.Or(existing, wanted), existing == "", nil
}

func (c *creation) add(ctx context.Context, start string, isNewBranch bool) error {
	keys := filepath.Join(c.repo.CommonDir, "git-crypt")
	args := []string{"worktree", "add", "--quiet"}
	if sys.Exists(keys) {
		args = append(args, "--no-checkout")
	}
	if isNewBranch {
		args = append(args, "-b", c.branch, "--", c.path, start)
	} else {
		args = append(args, "--", c.path, c.branch)
	}
	if _, err := c.repo.Output(ctx, args...); err != nil {
		return err
	}
	gitDir := git.DirOf(c.path)
	if err := os.WriteFile(filepath.Join(gitDir, unreadyFile), nil, 0o666); err != nil {
		return err
	}
	if sys.Exists(keys) {
		// The filter of git-crypt looks for its keys in the worktree's own git directory.
		if err := os.Symlink(filepath.Join("..", "..", "git-crypt"), filepath.Join(gitDir, "git-crypt")); err != nil {
			return err
		}
		if _, err := git.At(c.path, gitDir, nil).Output(ctx, "checkout", "--quiet", "--force"); err != nil {
			return err
		}
	}
	if err := c.prepare(ctx); err != nil || c.config.Agent.Setup == "" {
		return err
	}
	time.Sleep(20 * time.Millisecond) // A file's time is coarse, and what the setup wrote must be older.
	return os.WriteFile(filepath.Join(gitDir, readyFile), nil, 0o666)
}

// prepare gives a worktree its name and its ignored files, and runs the setup line unless that has passed there.
func (c *creation) prepare(ctx context.Context) error {
	if err := claimName(c.path, c.Name); err != nil {
		return err
	}
	unready := filepath.Join(git.DirOf(c.path), unreadyFile)
	if !sys.Exists(unready) {
		return copyIgnored(ctx, c.repo, nil, c.path)
	}
	if err := copyIgnored(ctx, c.repo, c.config.Carry, c.path); err != nil {
		return err
	}
	if err := c.setUp(ctx); err != nil {
		return err
	}
	return os.Remove(unready)
}

func (c *creation) setUp(ctx context.Context) error {
	if c.config.Agent.Setup == "" {
		return nil
	}
	line, err := shell.Parse(c.config.Agent.Setup)
	if err != nil {
		return err
	}
	var printed plaintext.Excerpt
	args := line.Command(nil)
	cmd := sys.Command(ctx, args[0], args[1:]...)
	cmd.Dir = c.path
	cmd.Env = append(git.CleanEnv(os.Environ()), "PWD="+c.path, "TREEMARK_CHECKOUT="+c.repo.Root)
	cmd.Stdout = cmp.Or[io.Writer](c.Output, &printed)
	cmd.Stderr = cmd.Stdout
	if err := sys.Run(cmd); err != nil {
		message := fmt.Sprintf("the setup line under [agent] failed (%v): correct it, and run this again\n%s", err,
			printed.String())
		return errors.New(strings.TrimSpace(message))
	}
	return nil
}

// undo removes a worktree that nobody has been given yet, and its branch if that is new and has not moved.
func (c *creation) undo(ctx context.Context, start string, isNewBranch bool) error {
	err := sys.RemoveAll(c.path)
	if gitDir := adminDir(c.repo, c.path); gitDir != "" {
		err = errors.Join(err, sys.RemoveAll(gitDir))
	}
	_ = os.Remove(filepath.Dir(c.path)) // It goes only if it is empty.
	if isNewBranch {
		_, _ = c.repo.Output(ctx, "update-ref", "-d", "refs/heads/"+c.branch, start) // It may never have been made.
	}
	return err
}
