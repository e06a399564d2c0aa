//go:build linux && (amd64 || arm64)

package observe

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/treemark/treemark/checks"
)

// A tracer answers the system calls of one command and its descendants, and notes what they use.
//
// A seccomp filter belongs to one thread and to all that the thread starts. So
// each tracer has a thread of its own, which starts the command and then ends.
type tracer struct {
	listener listener
	// commands takes the command to the filtered thread, and started brings back how starting went.
	commands chan *exec.Cmd
	started  chan error
	// handle is our end of the keeper's socket. Closing it hands the listener to the keeper.
	handle *os.File
	// stop is an eventfd that ends the serving, and stopped is closed once that has happened.
	stop    int
	stopped chan struct{}

	recorder *recorder
}

func newTracer(options Options) (*tracer, error) {
	t := &tracer{commands: make(chan *exec.Cmd), started: make(chan error), stopped: make(chan struct{})}
	installed := make(chan error)
	var unprivileged bool
	go func() {
		runtime.LockOSThread() // Never unlocked, so that the thread ends with this goroutine.
		var err error
		t.listener, unprivileged, err = installFilter()
		installed <- err
		if err != nil {
			return
		}
		if cmd := <-t.commands; cmd != nil {
			t.started <- cmd.Start()
		}
	}()
	if err := <-installed; err != nil {
		return nil, err
	}
	t.recorder = newRecorder(options, unprivileged)
	if err := t.prepare(); err != nil {
		close(t.commands)
		t.listener.close()
		return nil, err
	}
	return t, nil
}

func (t *tracer) prepare() (err error) {
	t.handle, err = shareWithKeeper(t.listener)
	if err != nil {
		return fmt.Errorf("its helper process did not start: %w", err)
	}
	t.stop, err = unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		return errors.Join(err, t.handle.Close())
	}
	return nil
}

// start leaves the calls up to the command's exec to the keeper. Answering them
// here could deadlock: a thread that forks cannot stop for the garbage
// collector, which would meanwhile have stopped the thread that answers.
func (t *tracer) start(cmd *exec.Cmd) error {
	t.commands <- cmd
	if err := <-t.started; err != nil {
		t.release()
		return err
	}
	t.recorder.begin(cmd)
	go func() {
		defer close(t.stopped)
		t.listener.serve(t.stop, func(call *notification) bool {
			t.recorder.note(call)
			return true
		})
	}()
	return nil
}

func (t *tracer) finish() (used checks.Usage, obstacle string) {
	_, _ = unix.Write(t.stop, []byte{1, 0, 0, 0, 0, 0, 0, 0})
	<-t.stopped
	t.release()
	return t.recorder.result(), t.recorder.obstacle
}

func (t *tracer) release() {
	_ = unix.Close(t.stop)
	_ = t.handle.Close()
	t.listener.close()
}

// probe installs a filter on a thread that then ends.
func probe() error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		listener, _, err := installFilter()
		if err == nil {
			listener.close()
		}
		result <- err
	}()
	return <-result
}
