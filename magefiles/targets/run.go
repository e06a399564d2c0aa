package targets

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/treemark/treemark/internal/cli/action"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/report/exit"
	"github.com/treemark/treemark/internal/setup/pin"
	"github.com/treemark/treemark/internal/sys"
)

// A failure is a target's error. Mage prints it last, and exits with its status.
type failure struct {
	error
	status int
}

func (f failure) ExitStatus() int { return f.status }
func (f failure) Unwrap() error   { return f.error }

// runAction runs an action where Mage was started.
func runAction(ctx context.Context, act func(context.Context, action.Console) error) error {
	ctx, stop := sys.WithInterrupts(ctx)
	defer stop()
	go stopWithMage(ctx, stop)
	e, err := engine.Open(ctx, ".")
	console := action.Console{Engine: e, Stdout: os.Stdout, Stderr: os.Stderr, Mage: true}
	if err == nil {
		// Under `go -C .treemark`, the user stands at the root.
		if e.Dir == filepath.Join(e.Repo.Root, pin.OwnDir) {
			e.Dir = e.Repo.Root
		}
		err = act(ctx, console)
	}
	if ctx.Err() != nil {
		return failure{errors.New("interrupted"), exit.Interrupted}
	}
	if err == nil {
		return nil
	}
	if failed, ok := errors.AsType[*action.Failure](err); ok {
		return failure{err, failed.Code}
	}
	status := exit.Explain(err, io.Discard)
	if advice := console.Commands().Within(err.Error()); advice != err.Error() {
		err = errors.New(advice)
	}
	return failure{err, status}
}

// stopWithMage watches for Mage's death, since it dies of SIGTERM without passing that on.
func stopWithMage(ctx context.Context, stop func()) {
	mage := os.Getppid()
	for ctx.Err() == nil && os.Getppid() == mage {
		time.Sleep(50 * time.Millisecond)
	}
	stop()
}
