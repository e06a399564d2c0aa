package doctor

import (
	"context"

	"github.com/treemark/treemark/internal/observe"
)

// tracing says which way this machine learns what checks use. Neither is a problem.
func (x *examination) tracing(context.Context) error {
	if err := observe.Available(); err != nil {
		x.ok("tracing", "off, since "+err.Error()+": what cannot be seen is assumed to matter, so more runs again")
	} else {
		x.ok("tracing", "on: a pass depends on what its check was seen to use")
	}
	return nil
}
