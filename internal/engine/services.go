package engine

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/marker"
)

// teardownLimit is how long a teardown may take, even after an interrupt.
const teardownLimit = time.Minute

// keepAlive runs its arguments, prints their exit code, and stays. Whatever a
// command leaves running is ended with it, so this is what lets a setup line put
// a server in the background. Descriptor 3, the snapshot's lock, is not for a daemon to hold.
const keepAlive = `"$@" >&2 3>&-; echo $?; while :; do sleep 3600; done`

// withServices calls run between the check's setup and its teardown. The teardown
// also follows a setup that failed or was interrupted, which may have started half of it.
func (x *jobExec) withServices(ctx context.Context, r *result, run func() error) error {
	settings := x.job.settings
	if settings.Setup != "" {
		if settings.Inputs == nil {
			// A setup may load any file into its service, and no check would be seen to read that.
			r.usedByServices = marker.Manifest{checks.WholeTree(x.facts)}
		}
		stop, err := x.setUp(ctx)
		defer stop()
		if err != nil {
			x.tearDown(ctx, r)
			return err
		}
	}
	defer x.tearDown(ctx, r)
	return run()
}

// setUp returns when the setup line has ended. What that left running lasts until stop.
func (x *jobExec) setUp(ctx context.Context) (stop func(), err error) {
	settings := x.job.settings
	line, err := shell.Parse(settings.Setup)
	if err != nil {
		return func() {}, err
	}
	alive, kill := context.WithCancel(context.WithoutCancel(ctx))
	status, statusWriter := io.Pipe()
	args := append([]string{"sh", "-c", keepAlive, "sh"}, line.Command(nil)...)
	var exit checks.Exit
	var runErr error
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer statusWriter.Close()
		exit, runErr = x.Run(alive, checks.Command{Dir: settings.WorkDir(), Args: args, Stdout: statusWriter})
	}()
	stop = func() {
		kill()
		_ = status.Close()
		<-ended
	}
	ignoreInterrupts := context.AfterFunc(ctx, kill)
	code, _ := bufio.NewReader(status).ReadString('\n')
	ignoreInterrupts()
	if code == "0\n" {
		return stop, nil
	}
	stop()
	if ctx.Err() != nil || code == "" && runErr != nil {
		return stop, runErr
	}
	return stop, fmt.Errorf("its setup ended with exit status %s: correct setup under [checks.%s]%s",
		strings.TrimSpace(code), x.job.Name, x.indented(exit.Output))
}

// tearDown leaves a note if it fails, since that says nothing about the tree.
func (x *jobExec) tearDown(ctx context.Context, r *result) {
	settings := x.job.settings
	if settings.Teardown == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), teardownLimit)
	defer cancel()
	var exit checks.Exit
	line, err := shell.Parse(settings.Teardown)
	if err == nil {
		exit, err = x.Run(ctx, checks.Command{Dir: settings.WorkDir(), Args: line.Command(nil)})
	}
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("exit status %d", exit.Code)
	}
	if err != nil {
		r.notes = append(r.notes, fmt.Sprintf("the teardown of %s failed (%v), so its service may still be running%s",
			x.job.Name, err, x.indented(exit.Output)))
	}
}

// indented returns a command's output as lines to follow a sentence.
func (x *jobExec) indented(output string) string {
	if strings.TrimSpace(output) == "" {
		return ""
	}
	located := x.locate(checks.Failure{Dir: x.job.settings.WorkDir(), Output: output})
	return strings.ReplaceAll("\n"+strings.TrimSpace(located.Output), "\n", "\n  ")
}
