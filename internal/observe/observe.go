// Package observe finds out what a command uses, and which facts a pass of it
// must therefore depend on.
//
// On Linux, [Start] has the kernel report the command's system calls through
// seccomp user notification, which needs neither root nor cgo. Elsewhere the
// command runs as it is, and its usage says that nothing was seen. [Sort] then
// turns either kind of usage into facts, and assumes that what is hidden matters.
package observe

import (
	"errors"
	"os"
	"os/exec"
	"time"

	"github.com/treemark/treemark/checks"
)

// switchVariable turns the tracer off when it is "off".
const switchVariable = "TREEMARK_TRACE"

// tracedVariable tells the observer inside a Go test binary to leave paths to the tracer.
const tracedVariable = "TREEMARK_OBSERVE_TRACED"

// Options tells the tracer about the command's surroundings.
type Options struct {
	// Root is the real path of the tree that the command works in.
	Root string
	// SearchPath lists the directories on PATH.
	SearchPath []string
	// Caches lists the directories whose files are never inputs. It only saves time.
	Caches []string
	// Skip, if set, is a reason not to trace.
	Skip string
}

// A Watch follows one command.
type Watch struct {
	start time.Time
	// tracer is nil if the command is not traced, and untraced then says why.
	tracer   *tracer
	untraced string
}

// Start starts a command, under the tracer if that works here. Wait for the
// command, then call [Watch.Finish]. The command must lead a process group.
func Start(cmd *exec.Cmd, options Options) (*Watch, error) {
	w := &Watch{start: time.Now()}
	refusal := switchedOff()
	if options.Skip != "" {
		refusal = errors.New(options.Skip)
	}
	if refusal == nil {
		w.tracer, refusal = newTracer(options)
	}
	if refusal != nil {
		w.untraced = "it was not traced (" + refusal.Error() + ")"
		return w, cmd.Start()
	}
	cmd.Env = append(cmd.Environ(), tracedVariable+"=1")
	return w, w.tracer.start(cmd)
}

// Traced reports whether the command runs under the tracer.
func (w *Watch) Traced() bool { return w.tracer != nil }

// Finish returns what the command used. Obstacle, if set, says what the command
// tried that tracing does not allow: it was killed then, and must run again untraced.
func (w *Watch) Finish() (used checks.Usage, obstacle string) {
	if w.tracer == nil {
		return checks.Usage{Start: w.start, Hidden: w.untraced}, ""
	}
	used, obstacle = w.tracer.finish()
	used.Start = w.start
	used.Traced = true
	return used, obstacle
}

// Available returns nil if commands can be traced here, and else the reason.
func Available() error {
	if err := switchedOff(); err != nil {
		return err
	}
	return probe()
}

func switchedOff() error {
	if os.Getenv(switchVariable) == "off" {
		return errors.New(switchVariable + " is off")
	}
	return nil
}
