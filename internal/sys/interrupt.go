package sys

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"
)

// An interruptible is a context that a signal cancels. It starts to catch them
// only when something waits on it, as starting a process does. Until then a
// signal may as well kill us, and catching them takes three threads, which a
// hook with nothing to do is spared.
type interruptible struct {
	context.Context
	catch func()
}

func (c interruptible) Done() <-chan struct{} {
	c.catch()
	return c.Context.Done()
}

// WithInterrupts returns a context that Ctrl-C, SIGTERM or a hang-up cancels.
func WithInterrupts(ctx context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	signals := make(chan os.Signal, 1)
	catch := sync.OnceFunc(func() {
		signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		go func() {
			select {
			case <-signals:
				cancel()
			case <-ctx.Done():
			}
		}()
	})
	return interruptible{ctx, catch}, func() {
		signal.Stop(signals)
		cancel()
	}
}
