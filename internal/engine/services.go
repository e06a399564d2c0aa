package engine

import (
	"bufio"
	"cmp"
	"context"
	"errors"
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
	if settings.Setup == "" {
		defer x.tearDown(ctx, r)
		return run()
	}
	if settings.Inputs == nil {
		// A setup may load any file into its service, and no check would be seen to read that.
		r.usedByServices = marker.Manifest{checks.WholeTree(x.facts)}
	}
	setup, err := x.startSetup(ctx)
	if err != nil {
		return err
	}
	defer setup.stop()
	code := setup.exitCode(ctx)
	if code == "0" {
		defer x.tearDown(ctx, r)
		return run()
	}
	x.tearDown(ctx, r)
	setup.stop()
	if code == "" {
		return cmp.Or(setup.err, errors.New("its setup was killed"))
	}
	return fmt.Errorf("its setup ended with exit status %s: correct setup under [checks.%s]%s",
		code, x.job.Name, x.indented(setup.exit.Output))
}

// A setup is the shell that runs a check's setup line, and then stays.
type setup struct {
	status *io.PipeReader
	kill   context.CancelFunc
	// ended is closed once exit and err are set.
	ended chan struct{}
	exit  checks.Exit
	err   error
}

func (x *jobExec) startSetup(ctx context.Context) (*setup, error) {
	settings := x.job.settings
	line, err := shell.Parse(settings.Setup)
	if err != nil {
		return nil, err
	}
	// After an interrupt, the services must last until the teardown has run.
	ctx, kill := context.WithCancel(context.WithoutCancel(ctx))
	status, statusWriter := io.Pipe()
	s := &setup{status: status, kill: kill, ended: make(chan struct{})}
	args := append([]string{"sh", "-c", keepAlive, "sh"}, line.Command(nil)...)
	go func() {
		defer close(s.ended)
		s.exit, s.err = x.Run(ctx, checks.Command{Dir: settings.WorkDir(), Args: args, Stdout: statusWriter})
		_ = statusWriter.Close()
	}()
	return s, nil
}

// exitCode waits for the line to end. If ctx ends first, it stops the line and returns "".
func (s *setup) exitCode(ctx context.Context) string {
	detach := context.AfterFunc(ctx, s.kill)
	defer detach()
	code, _ := bufio.NewReader(s.status).ReadString('\n')
	return strings.TrimSpace(code)
}

// stop ends whatever the line left running.
func (s *setup) stop() {
	s.kill()
	_ = s.status.Close()
	<-s.ended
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
