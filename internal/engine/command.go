package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/sys"
)

// Run implements [checks.Exec]. It is the one door through which checks start programs.
func (x *jobExec) Run(ctx context.Context, c checks.Command) (checks.Exit, error) {
	if len(c.Args) == 0 {
		return checks.Exit{}, errors.New("a command needs a program")
	}
	program, err := x.facts.LookPath(c.Args[0])
	if err != nil {
		return checks.Exit{}, err
	}
	var printed plaintext.Excerpt
	cmd := sys.Command(ctx, program, c.Args[1:]...)
	cmd.Args[0] = c.Args[0]
	cmd.Dir = x.Path(c.Dir)
	cmd.Env = c.Env
	if c.Env == nil {
		cmd.Env = x.Env(c.Dir)
	}
	cmd.Env = slices.Concat(cmd.Env, runningEnv(x.userRepo, x.snapshot.Dir, x.job.Name))
	output := io.MultiWriter(&printed, x.log)
	cmd.Stdout = cmp.Or(c.Stdout, output)
	cmd.Stderr = cmp.Or(c.Stderr, output)
	x.snapshot.Lock.Share(cmd)
	err = sys.Run(cmd)
	if ctx.Err() != nil {
		return checks.Exit{Output: printed.String()}, &checks.Stopped{Dir: c.Dir, Output: printed.String(), Cause: ctx.Err()}
	}
	failure, exited := errors.AsType[*exec.ExitError](err)
	if !exited {
		return checks.Exit{Output: printed.String()}, err
	}
	if failure.ExitCode() < 0 {
		printed.Add(fmt.Sprintf("\n%s: %v\n", filepath.Base(program), failure))
	}
	return checks.Exit{Code: failure.ExitCode(), Output: printed.String()}, nil
}
