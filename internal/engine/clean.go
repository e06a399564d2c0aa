package engine

import (
	"errors"
	"fmt"

	"github.com/treemark/treemark/internal/snapshot"
	"github.com/treemark/treemark/internal/sys"
)

// prune frees what has long been unused. It mostly finds that it is too soon.
func (e *Engine) prune() {
	if e.Cache.Prune() {
		snapshot.Prune()
		sys.PruneTemp()
	}
}

// Clean removes the repository's markers, results and snapshots.
func (e *Engine) Clean() error {
	busy, err := snapshot.Clear(e.Repo)
	if busy > 0 {
		inUse := fmt.Errorf("%d of the snapshots are in use: run `treemark clean` again when the checks have ended", busy)
		err = errors.Join(err, inUse)
	}
	snapshot.Prune()
	sys.PruneTemp()
	return errors.Join(e.Cache.Clear(), err)
}
