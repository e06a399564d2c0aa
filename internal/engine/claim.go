package engine

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// claims is the checks that one run has told other processes it is at work on.
// Each check is claimed by itself, so a commit never waits for another run's tests.
// A claim only saves work: a run that cannot make one goes on without.
type claims struct {
	mu       sync.Mutex
	releases map[string]func() // by check
}

// claimFile returns the file whose lock stands for a job, or "" if two runs of it may overlap.
func (t *Tree) claimFile(j *job) string {
	tree := t.ID
	switch {
	case j.settings.Setup != "":
		tree = "" // One run's teardown would stop the service under another, whatever its tree.
	case j.partial || !j.settings.Cacheable():
		return ""
	}
	dir, err := sys.CacheDir("tmp")
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "running-"+marker.Hash(t.Repo.CommonDir+"\x00"+tree+"\x00"+j.Name))
}

// claim claims all the jobs that may run. If another run has one, it claims none and returns that job.
func (t *Tree) claim(p *plan) (_ *claims, busy *job) {
	held := &claims{releases: map[string]func(){}}
	if above, _ := runningAbove(t.Repo); len(above) > 0 {
		return held, nil // The run that has the claim may be waiting for this one.
	}
	for _, j := range p.asked() {
		if j.answered {
			continue
		}
		file := t.claimFile(j)
		if file == "" {
			continue
		}
		lock, err := sys.TryLock(file)
		if errors.Is(err, sys.ErrLocked) {
			held.releaseAll()
			return nil, j
		}
		if err == nil {
			held.releases[j.Name] = func() {
				_ = os.Remove(file)
				lock.Unlock()
			}
		}
	}
	return held, nil
}

// awaitClaim returns once no other run has a job.
func (t *Tree) awaitClaim(ctx context.Context, j *job) error {
	file := t.claimFile(j)
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
		lock, err := sys.TryLock(file)
		if err == nil {
			_ = os.Remove(file)
			lock.Unlock()
		}
		if !errors.Is(err, sys.ErrLocked) {
			return nil
		}
	}
}

func (c *claims) release(check string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if release := c.releases[check]; release != nil {
		release()
		delete(c.releases, check)
	}
}

func (c *claims) releaseAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, release := range c.releases {
		release()
	}
	clear(c.releases)
}
