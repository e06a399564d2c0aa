package checks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/snapshot"
	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// A Runner runs one check's commands in the snapshot and collects what came of them.
type Runner struct {
	Source *Source
	Check  Check

	Passes   map[*Unit]marker.Pass
	Failures []Failure
	// Excused lists the units that did not run, since one of their Earlier passes holds.
	Excused []*Unit
	// Read holds the paths that tests were seen to depend on, pass or fail.
	Read marker.Manifest
	// OnProgress, if set, is told when another unit has been dealt with.
	OnProgress func()

	snapshot *snapshot.Snapshot
}

// NewRunner returns a runner for c, taking the snapshot if nothing has yet.
func NewRunner(ctx context.Context, s *Source, c Check) (*Runner, error) {
	snap, err := s.Snapshot(ctx)
	return &Runner{Source: s, Check: c, Passes: map[*Unit]marker.Pass{}, snapshot: snap}, err
}

func (r *Runner) pass(units ...*Unit) {
	for _, unit := range units {
		r.Passes[unit] = marker.Pass{}
	}
}

func (r *Runner) fail(failure Failure) { r.Failures = append(r.Failures, failure) }

// env is what a command in dir gets.
func (r *Runner) env(dir string, more ...string) []string {
	// The linter's cache holds absolute paths, so two directories cannot share one.
	env := append(r.Source.Host.Env(), "PWD="+r.path(dir), "GOLANGCI_LINT_CACHE="+r.snapshot.Private("golangci-lint"))
	if work := r.Source.Host.Getenv("GOWORK"); work != "off" && work != "auto" && filepath.IsLocal(work) {
		env = append(env, "GOWORK="+r.path(work))
	}
	env = append(env, more...)
	for _, name := range slices.Sorted(maps.Keys(r.Check.SetEnv)) {
		env = append(env, name+"="+r.Check.SetEnv[name])
	}
	return env
}

func (r *Runner) path(inTree string) string { return filepath.Join(r.snapshot.Dir, inTree) }

// A command is one program to run in the snapshot.
type command struct {
	dir    string // from the root
	env    []string
	args   []string
	stdout io.Writer // nil sends it to the returned output, with standard error
}

// exec returns a command's output and exit code. The output is there even
// with an error, which means that it could not run or was stopped.
func (r *Runner) exec(ctx context.Context, c command) (output string, code int, err error) {
	program, err := r.Source.Host.LookPath(c.args[0])
	if err != nil {
		return "", 0, err
	}
	var printed sys.Excerpt
	cmd := sys.Command(ctx, program, c.args[1:]...)
	cmd.Args[0] = c.args[0]
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = r.path(c.dir), c.env, c.stdout, &printed
	if c.stdout == nil {
		cmd.Stdout = &printed
	}
	r.snapshot.Lock.Share(cmd)
	err = sys.Run(cmd)
	if ctx.Err() != nil {
		return printed.String(), 0, &Stopped{Dir: c.dir, Output: printed.String(), cause: ctx.Err()}
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		if exit.ExitCode() < 0 {
			printed.Add(fmt.Sprintf("\n%s: %v\n", filepath.Base(program), exit))
		}
		return printed.String(), exit.ExitCode(), nil
	}
	return printed.String(), 0, err
}

// Stopped is the error of a command that timed out or was interrupted.
type Stopped struct {
	Dir, Output string
	cause       error
}

func (s *Stopped) Error() string { return s.cause.Error() }
func (s *Stopped) Unwrap() error { return s.cause }

// inBatches calls run with as many units at a time as fit on a command line,
// and the argument that stands for each.
func inBatches(units []*Unit, env []string, argument func(*Unit) string, run func(units []*Unit, args []string) error) error {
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

// relative returns a path from the root as seen from dir.
func relative(dir, path string) string {
	if dir == "." || dir == "" {
		return path
	}
	rel, _ := filepath.Rel(dir, path)
	return filepath.ToSlash(rel)
}

func lastLine(output string) string {
	output = strings.TrimSpace(output)
	return output[strings.LastIndexByte(output, '\n')+1:]
}
