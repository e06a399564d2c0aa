// Package git is the one place that runs the git program. It needs git 2.39
// or newer, reads only output that is meant for programs, and never changes
// the user's files, index or refs unless a function says so.
package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"github.com/treemark/treemark/internal/sys"
)

// A Repo runs git in one working tree. All its paths are absolute.
type Repo struct {
	Root      string // the top of the working tree; the git directory of a bare repository
	GitDir    string // this worktree's own git directory
	CommonDir string // the git directory that all worktrees share
	IndexFile string // inside a hook, the index that git is about to commit

	env  []string
	lock *sys.Lock
}

// An Error is a git command that ran and failed.
type Error struct {
	Args     []string
	ExitCode int
	Stderr   string
}

func (e *Error) Error() string {
	args := e.Args
	for len(args) > 2 && args[0] == "-c" {
		args = args[2:]
	}
	return fmt.Sprintf("git %s failed: %s", args[0], strings.TrimPrefix(strings.TrimSpace(e.Stderr), "fatal: "))
}

// Exited reports whether err is git ending with the given exit code.
func Exited(err error, code int) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.ExitCode == code
}

// With returns a copy of r whose commands also get these variables.
func (r *Repo) With(env ...string) *Repo {
	c := *r
	c.env = slices.Concat(r.env, env)
	return &c
}

// Output runs git at the root and returns what it printed.
func (r *Repo) Output(ctx context.Context, args ...string) (string, error) {
	return r.OutputWithStdin(ctx, "", args...)
}

// Line is [Repo.Output] without the final newline.
func (r *Repo) Line(ctx context.Context, args ...string) (string, error) {
	out, err := r.Output(ctx, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// OutputWithStdin is [Repo.Output] with text on git's standard input.
func (r *Repo) OutputWithStdin(ctx context.Context, input string, args ...string) (string, error) {
	var stdin io.Reader
	if input != "" {
		stdin = strings.NewReader(input)
	}
	var stdout bytes.Buffer
	_, err := r.run(ctx, stdin, &stdout, args)
	return stdout.String(), err
}

// Stream runs git and hands its output to read as it comes.
func (r *Repo) Stream(ctx context.Context, stdin io.Reader, read func(io.Reader) error, args ...string) error {
	output, sink := io.Pipe()
	var runErr error
	var running sync.WaitGroup
	running.Go(func() {
		_, runErr = r.run(ctx, stdin, sink, args)
		_ = sink.CloseWithError(runErr)
	})
	err := read(output)
	if err == nil {
		_, _ = io.Copy(io.Discard, output)
	}
	_ = output.Close()
	running.Wait()
	return cmp.Or(err, runErr)
}

// run returns what git printed on standard error, which may hold warnings.
func (r *Repo) run(ctx context.Context, stdin io.Reader, stdout io.Writer, args []string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = r.Root
	cmd.Env = r.env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &stderr
	if r.lock != nil {
		r.lock.Share(cmd)
	}
	err := cmd.Run()
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if errors.Is(err, exec.ErrNotFound) {
		return "", errors.New("git is not on PATH: install git 2.39 or newer")
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = &Error{Args: args, ExitCode: exit.ExitCode(), Stderr: stderr.String()}
	}
	return stderr.String(), err
}

// SplitNUL splits the output of a command that was given -z.
func SplitNUL(out string) []string { return split(out, "\x00") }

// SplitLines splits output that holds one id or ref name a line.
func SplitLines(out string) []string { return split(out, "\n") }

func split(out, terminator string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, terminator), terminator)
}

// Terminate joins items for a command's standard input.
func Terminate(items []string, terminator string) string {
	if len(items) == 0 {
		return ""
	}
	return strings.Join(items, terminator) + terminator
}

// Quote writes s in the double quotes that git reads in configuration values
// and in lists of alternates.
func Quote(s string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(s) + `"`
}

// Short abbreviates an object id for people.
func Short(id string) string { return id[:min(len(id), 10)] }

// IsID reports whether s is a full object id.
func IsID(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}
