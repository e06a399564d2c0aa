package engine

import (
	"context"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/treemark/treemark/internal/builtin"
	"github.com/treemark/treemark/internal/cache"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/machine"
	"github.com/treemark/treemark/internal/snapshot"
	"github.com/treemark/treemark/internal/sys"
)

// A workspace is where one run's checks work: the facts about the tree, and a
// snapshot of it, which is taken when something first needs it.
type workspace struct {
	facts *treeFacts
	// take returns the snapshot.
	take func(context.Context) (*snapshot.Snapshot, error)
	// fromUser writes a path from the root as the user would.
	fromUser func(path string) string
	// userRepo is the user's own checkout.
	userRepo *git.Repo
	// ignored, if set, picks ignored files that the snapshot holds beside the carried ones.
	ignored func(path string) bool

	cleanups []func()
}

// newWorkspace with distrust uses nothing that was worked out by an earlier run.
func (t *Tree) newWorkspace(ctx context.Context, m *machine.Machine, distrust bool) (*workspace, error) {
	facts := &treeFacts{repo: t.Objects(), machine: m, cache: t.Cache}
	var err error
	if facts.config, err = t.Config(ctx); err != nil {
		return nil, err
	}
	if facts.listing, err = t.Listing(ctx); err != nil {
		return nil, err
	}
	if distrust {
		facts.cache = cache.InMemory()
		facts.machine = m.Distrustful()
	}
	w := &workspace{facts: facts, fromUser: t.FromUser, userRepo: t.Repo}
	var once sys.OncePerKey[string, *snapshot.Snapshot]
	w.take = func(ctx context.Context) (*snapshot.Snapshot, error) {
		return once.Get("", func() (*snapshot.Snapshot, error) { return t.takeSnapshot(ctx, w) })
	}
	return w, nil
}

func (t *Tree) takeSnapshot(ctx context.Context, w *workspace) (*snapshot.Snapshot, error) {
	neighbours := make(chan []string, 1)
	go func() { neighbours <- builtin.Neighbours(ctx, w.facts.config, w.facts) }()
	commit, err := t.Commit(ctx)
	if err != nil {
		return nil, err
	}
	spec := snapshot.Spec{
		Repo: t.scratch, Listing: w.facts.listing, Commit: commit, Neighbours: <-neighbours,
		Carry: w.facts.config.Carry, Ignored: w.ignored, Machine: w.facts.machine,
	}
	if spec.Repo == nil {
		if spec.Repo, err = t.Repo.NewScratch(); err != nil {
			return nil, err
		}
		w.cleanups = append(w.cleanups, spec.Repo.Close)
	}
	snap, err := snapshot.Take(ctx, spec)
	if err == nil {
		w.cleanups = append(w.cleanups, snap.Release)
	}
	return snap, err
}

func (w *workspace) close() {
	w.facts.saveTables()
	for _, cleanup := range w.cleanups {
		cleanup()
	}
}

// A jobExec is the [checks.Exec] of one check.
type jobExec struct {
	*workspace
	job      *job
	snapshot *snapshot.Snapshot
	// log takes all that its commands print.
	log io.Writer
}

func (w *workspace) execFor(ctx context.Context, j *job) (*jobExec, error) {
	snap, err := w.take(ctx)
	if err != nil {
		return nil, err
	}
	return &jobExec{workspace: w, job: j, snapshot: snap, log: io.Discard}, nil
}

func (x *jobExec) Path(inTree string) string                 { return filepath.Join(x.snapshot.Dir, inTree) }
func (x *jobExec) Private(name string) string                { return x.snapshot.Private(name) }
func (x *jobExec) Touched(ctx context.Context) (bool, error) { return x.snapshot.Touched(ctx) }

func (x *jobExec) Env(dir string, more ...string) []string {
	// The linter's cache holds absolute paths, so two directories cannot share one.
	env := append(x.facts.machine.Env(), "PWD="+x.Path(dir), "GOLANGCI_LINT_CACHE="+x.Private("golangci-lint"))
	if work := x.goWork(dir); work != "" {
		env = append(env, "GOWORK="+work)
	}
	env = slices.Concat(env, x.snapshot.Env(), more)
	for _, name := range slices.Sorted(maps.Keys(x.job.settings.SetEnv)) {
		env = append(env, name+"="+x.job.settings.SetEnv[name])
	}
	return env
}

// goWork returns a value for GOWORK if the user's would have go look outside the snapshot, and else "".
func (x *jobExec) goWork(dir string) string {
	if work := x.facts.Getenv("GOWORK"); work != "" && work != "auto" {
		if work != "off" && filepath.IsLocal(work) {
			return x.Path(work)
		}
		return ""
	}
	for above := x.Path(dir); above != filepath.Dir(above); above = filepath.Dir(above) {
		if !sys.Exists(filepath.Join(above, "go.work")) {
			continue
		}
		if len(above) < len(x.snapshot.Dir) {
			return "off"
		}
		break
	}
	return ""
}
