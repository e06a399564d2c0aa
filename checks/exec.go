package checks

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/treemark/treemark/internal/sys"
)

// An Exec runs one check's commands in the snapshot, a clean copy of the tree.
type Exec interface {
	// Path returns where a path from the root is in the snapshot.
	Path(inTree string) string
	// Private returns a path outside the tree that belongs to this snapshot, and lasts as it does.
	Private(name string) string
	// Env is the environment for a command in dir. The check's set_env overrides more.
	Env(dir string, more ...string) []string
	// Run runs a command. An error means that it could not run, or was [Stopped].
	Run(context.Context, Command) (Exit, error)
	// Dependence turns what a command used into the facts that its verdict depends on.
	Dependence(context.Context, Usage, Scope) (Dependence, error)
	// Touched reports whether a tracked file has been written, or another added.
	Touched(context.Context) (bool, error)
}

// A Command is one program to run in the snapshot.
type Command struct {
	Dir  string // from the root
	Env  []string
	Args []string
	// Stdout and Stderr, if nil, go to [Exit.Output].
	Stdout, Stderr io.Writer
	// Watch asks for what the command and its descendants use. If tracing turns
	// out to break the command, it is stopped and run again without the tracer.
	Watch bool
	// BeforeRestart, if set, is called between those two runs, to drop what the first one reported.
	BeforeRestart func()
}

// An Exit is how a command ended.
type Exit struct {
	Code int
	// Output is what it printed, or the two ends of that if it is long.
	Output string
	// Used is what it used, if [Command.Watch] asked. Where nothing could be seen, it says so.
	Used Usage
	// OutputHeld means that a watched command ended, and a process that it left kept its output open.
	OutputHeld bool
}

// Stopped is the error of a command that timed out or was interrupted.
type Stopped struct {
	Dir, Output string
	Cause       error
}

func (s *Stopped) Error() string { return fmt.Sprint(s.Cause) }
func (s *Stopped) Unwrap() error { return s.Cause }

// ErrMissingTool is wrapped by the error for a program that a check cannot find.
var ErrMissingTool = errors.New("a program is missing")

// InBatches calls run with as many units at a time as fit on a command line
// beside env, and the argument that stands for each.
func InBatches(units []*Unit, env []string, argument func(*Unit) string, run func([]*Unit, []string) error) error {
	args := make([]string, len(units))
	for i, unit := range units {
		args[i] = argument(unit)
	}
	for _, batch := range sys.Batches(args, env) {
		if err := run(units[:len(batch)], batch); err != nil {
			return err
		}
		units = units[len(batch):]
	}
	return nil
}
