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
	"strconv"
	"strings"
	"time"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/observe"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// Run implements [checks.Exec]. It is the one door through which checks start programs.
func (x *jobExec) Run(ctx context.Context, c checks.Command) (checks.Exit, error) {
	if len(c.Args) == 0 {
		return checks.Exit{}, errors.New("a command needs a program")
	}
	if !c.Watch {
		return x.runWith(ctx, c, sys.Run)
	}
	exit, obstacle, err := x.watch(ctx, c, x.knownObstacle(c))
	if obstacle == "" || ctx.Err() != nil {
		return exit, err
	}
	x.rememberObstacle(c, obstacle)
	x.removeMade(exit.Used)
	if c.BeforeRestart != nil {
		c.BeforeRestart()
	}
	exit, _, err = x.watch(ctx, c, obstacle)
	return exit, err
}

// watch runs a command under the tracer, unless skip gives a reason not to.
// An obstacle means that tracing broke the command, so its exit says nothing.
func (x *jobExec) watch(ctx context.Context, c checks.Command, skip string) (_ checks.Exit, obstacle string, _ error) {
	options := observe.Options{
		Root: sys.RealPath(x.Path(".")), SearchPath: filepath.SplitList(x.facts.Getenv("PATH")), Skip: skip,
		Caches: append(x.layout().GoCaches(), x.Private("golangci-lint")),
	}
	var used checks.Usage
	var outputHeld bool
	x.facts.leftovers.begin(x.job.Name)
	exit, err := x.runWith(ctx, c, func(cmd *exec.Cmd) error {
		watch, err := observe.Start(cmd, options)
		if err != nil {
			return err
		}
		if !watch.Traced() {
			// The machine keeps this first answer, so an upgrade during the run is not taken for what the command saw.
			_, _ = x.facts.machine.Fact(ctx, x.facts.machine.ProgramsRef())
		}
		outputHeld, err = sys.WaitHeld(cmd)
		used, obstacle = watch.Finish()
		return err
	})
	x.facts.leftovers.end(x.job.Name, used, options.Root)
	exit.Used = used
	exit.OutputHeld = outputHeld
	// A signal can make a call that waits for the tracer fail, which some programs do not expect.
	if used.Traced && exit.Code != 0 && strings.Contains(strings.ToLower(exit.Output), "interrupted system call") {
		obstacle = "tracing interrupted one of its system calls"
	}
	return exit, obstacle, err
}

// runWith prepares a command, has run carry it out, and says how it ended.
func (x *jobExec) runWith(ctx context.Context, c checks.Command, run func(*exec.Cmd) error) (checks.Exit, error) {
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
	err = run(cmd)
	if ctx.Err() != nil {
		stopped := &checks.Stopped{Dir: c.Dir, Output: printed.String(), Cause: ctx.Err()}
		return checks.Exit{Output: printed.String()}, stopped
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

// obstacleLasts is how long a command that tracing broke runs untraced, before tracing is tried again.
const obstacleLasts = 7 * 24 * time.Hour

// obstacleKey tells the commands of a check apart by their directories, as those of its packages differ.
func (x *jobExec) obstacleKey(c checks.Command) string {
	return marker.Hash(fmt.Sprintf("%q %q %q", x.job.Name, x.job.settings.Run, c.Dir))
}

// knownObstacle says why tracing lately broke a command, or returns "".
func (x *jobExec) knownObstacle(c checks.Command) string {
	entry, _ := x.facts.obstacles().Get(x.obstacleKey(c))
	when, obstacle, _ := strings.Cut(entry, " ")
	seconds, _ := strconv.ParseInt(when, 10, 64)
	if time.Since(time.Unix(seconds, 0)) > obstacleLasts {
		return ""
	}
	return obstacle
}

func (x *jobExec) rememberObstacle(c checks.Command, obstacle string) {
	x.facts.obstacles().Set(x.obstacleKey(c), fmt.Sprint(time.Now().Unix(), " ", obstacle))
	x.facts.obstacles().Save()
}
