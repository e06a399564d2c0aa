//go:build !linux || !(amd64 || arm64)

package observe

import (
	"errors"
	"os/exec"
	"runtime"

	"github.com/treemark/treemark/checks"
)

// A tracer is never made on this platform.
type tracer struct{}

func probe() error {
	return errors.New("there is no tracer for " + runtime.GOOS + "/" + runtime.GOARCH)
}

func newTracer(Options) (*tracer, error) { return nil, probe() }

func (*tracer) start(*exec.Cmd) error { return probe() }

func (*tracer) finish() (used checks.Usage, obstacle string) { return checks.Usage{}, "" }
