package engine

import (
	"context"
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/snapshot"
)

// A scheduler lets checks into one snapshot, one to a core.
//
// Sharing it is sound only while none of them writes to the tree. When one
// does, all that ran beside it saw a tree that is not the one being judged, so
// each runs again alone, and the history keeps the writer apart from then on.
type scheduler struct {
	cores int64
	free  *semaphore.Weighted
	views viewGate

	mu sync.Mutex
	// besideWriter says of each running job whether a possible writer has run beside it.
	besideWriter map[*job]bool
	// touched means that the snapshot must be restored before another job starts.
	touched bool
}

func newScheduler() *scheduler {
	cores := int64(runtime.GOMAXPROCS(0))
	return &scheduler{cores: cores, free: semaphore.NewWeighted(cores), besideWriter: map[*job]bool{}}
}

// enter waits for a core, or for all of them, and for a snapshot that holds the tree in the job's view.
func (s *scheduler) enter(ctx context.Context, j *job, snap *snapshot.Snapshot, alone bool) (leave func(), err error) {
	if !snap.Uncommitted() {
		return s.takeCores(ctx, j, snap, alone)
	}
	leaveView, err := s.views.enter(ctx, j.view())
	if err != nil {
		return nil, err
	}
	freeCores, err := s.takeCores(ctx, j, snap, alone)
	if err != nil {
		leaveView()
		return nil, err
	}
	return func() {
		freeCores()
		leaveView()
	}, nil
}

func (s *scheduler) takeCores(ctx context.Context, j *job, snap *snapshot.Snapshot, alone bool) (free func(), err error) {
	share := int64(1)
	if alone {
		share = s.cores
	}
	// Restoring the snapshot takes every core, so a second try asks for them all.
	for held := share; ; held = s.cores {
		if err := s.free.Acquire(ctx, held); err != nil {
			return nil, err
		}
		admitted, err := s.admit(ctx, j, snap, held == s.cores)
		if admitted {
			s.free.Release(held - share)
			return func() { s.leave(j, share) }, nil
		}
		s.free.Release(held)
		if err != nil {
			return nil, err
		}
	}
}

func (s *scheduler) admit(ctx context.Context, j *job, snap *snapshot.Snapshot, isAlone bool) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.touched {
		if !isAlone {
			return false, nil
		}
		if err := snap.Restore(ctx); err != nil {
			return false, err
		}
		s.touched = false
	}
	if view := j.view(); view != "" {
		if err := snap.ShowCommitted(ctx, view == checks.ViewCommitted); err != nil {
			return false, err
		}
	}
	besideWriter := false
	for other := range s.besideWriter {
		besideWriter = besideWriter || !other.ReadOnly
		s.besideWriter[other] = s.besideWriter[other] || !j.ReadOnly
	}
	s.besideWriter[j] = besideWriter
	return true, nil
}

func (s *scheduler) leave(j *job, share int64) {
	s.mu.Lock()
	delete(s.besideWriter, j)
	s.mu.Unlock()
	s.free.Release(share)
}

// markTouched notes that j found the snapshot written to, and reports whether
// another check may have done that.
func (s *scheduler) markTouched(j *job) (byAnother bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.touched = true
	return s.besideWriter[j]
}
