package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/spf13/afero"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/host"
	"github.com/treemark/treemark/internal/snapshot"
	"github.com/treemark/treemark/marker"
)

// A run is one request on one tree.
type run struct {
	*Tree
	req     Request
	config  *config.Config
	names   []string // every check that the tree has
	jobs    []*job   // the checks that were asked for
	outcome *Outcome

	source  *checks.Source
	history *marker.Table // how each unit last ended
	kept    sync.Map      // the keys whose manifests are in the store

	snapshotOnce sync.Once
	snapshot     *snapshot.Snapshot
	snapshotErr  error
	cleanups     []func()

	mu sync.Mutex // guards outcome.Notes and outcome.Written
}

// A job is one check within a run.
type job struct {
	checks.Check
	outcome *CheckOutcome
	// covered is the marker that says that it has passed, if one holds.
	covered *marker.Marker

	work  *checks.Work
	units []*unit
	files *marker.Table // the files that have passed, for a per-file check
	// read is what its tests were seen to read in this run.
	read marker.Manifest
	// unsure means that something changed under the check as it ran.
	unsure bool
	done   chan struct{}
}

// Run answers a request. An error means that no verdict could be reached.
func (t *Tree) Run(ctx context.Context, req Request) (*Outcome, error) {
	start := time.Now()
	r := t.newRun(req)
	defer r.close()
	markers := t.markers()
	if err := r.selectJobs(ctx, markers); err != nil {
		return nil, err
	}
	r.cover(ctx, markers)
	if req.Mode != MarkersOnly && (req.Mode == PlanOnly || len(markers) == 0 || slices.ContainsFunc(r.jobs, (*job).open)) {
		r.outcome.Marked = time.Time{}
		if err := r.plan(ctx); err != nil {
			return nil, err
		}
		if req.Mode == RunChecks {
			defer t.Forget()
			r.execute(ctx)
		}
		r.noteDocsRead(ctx)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	r.outcome.Passed = !slices.ContainsFunc(r.jobs, (*job).open)
	if req.Mode == RunChecks && r.history != nil {
		r.finish()
	}
	r.outcome.Seconds = time.Since(start).Seconds()
	return r.outcome, nil
}

func (t *Tree) newRun(req Request) *run {
	if req.Progress == nil {
		req.Progress = silent{}
	}
	return &run{Tree: t, req: req, outcome: &Outcome{Version: 1, Tree: t.ID, Subject: t.Subject, Tier: req.Tier, Checks: []*CheckOutcome{}}}
}

// open reports whether the check has yet to pass.
func (j *job) open() bool { return j.outcome.Status != Passed && j.outcome.Status != Cached }

func (r *run) selectJobs(ctx context.Context, markers []marker.Marker) (err error) {
	if r.config, err = r.Config(ctx); err != nil {
		return err
	}
	if len(markers) > 0 {
		for _, check := range markers[0].Checks {
			r.names = append(r.names, check.Name)
		}
	} else {
		if err := r.loadSource(ctx); err != nil {
			return err
		}
		for _, check := range checks.For(r.source) {
			r.names = append(r.names, check.Name)
		}
	}
	reasons, err := leftOut(r.config, r.names, r.req)
	if err != nil {
		return err
	}
	if r.req.Change != nil {
		r.outcome.Tier = config.Verify
	}
	for _, name := range r.names {
		settings := r.config.Checks[name]
		if !r.req.Tier.Includes(settings.Tier) {
			continue
		}
		outcome := &CheckOutcome{Name: name, Status: Skipped, Reason: reasons[name]}
		r.outcome.Checks = append(r.outcome.Checks, outcome)
		if outcome.Reason == "" {
			outcome.Status = Pending
			r.jobs = append(r.jobs, &job{Check: checks.Check{Name: name, Check: settings}, outcome: outcome, done: make(chan struct{})})
			if settings.Tier == config.CI {
				r.outcome.Tier = config.CI
			}
		}
	}
	r.outcome.Rerun = "treemark " + string(r.outcome.Tier) + r.Flags
	return nil
}

// cover finds each check a marker that holds on this machine now.
func (r *run) cover(ctx context.Context, markers []marker.Marker) {
	for _, j := range r.jobs {
		for _, m := range markers {
			i := slices.IndexFunc(m.Checks, func(c marker.Check) bool { return c.Name == j.Name && c.Passed })
			if i >= 0 && (m.Remote == nil || r.req.AcceptRemote) && r.Host.Holds(ctx, m.Facts) && r.Host.Holds(ctx, m.Checks[i].Facts) {
				j.covered = &m
				break
			}
		}
		wantsProfile := r.req.WantProfile && j.Coverage != nil
		if j.covered == nil || r.mustRun(j) != "" || wantsProfile {
			continue
		}
		j.outcome.Status, j.outcome.Reason = Cached, "passed "+Ago(j.covered.Time)
		if j.covered.Time.After(r.outcome.Marked) {
			r.outcome.Marked = j.covered.Time
		}
		if j.covered.Remote != nil {
			r.outcome.Remote = j.covered.Remote
			j.outcome.Reason += " on " + j.covered.Remote.Host
		}
	}
}

// mustRun says why a check runs whatever is stored, or returns "".
func (r *run) mustRun(j *job) string {
	switch {
	case r.req.Force:
		return "--force"
	case !j.Cacheable():
		return "it has cache = false"
	case r.req.WantOutputs && len(j.Outputs) > 0:
		return "its outputs are wanted"
	}
	return ""
}

func (r *run) loadSource(ctx context.Context) error {
	if r.source != nil {
		return nil
	}
	listing, err := r.Listing(ctx)
	if err != nil {
		return err
	}
	r.source = &checks.Source{Repo: r.Objects(), Listing: listing, Config: r.config, Host: r.Host, Store: r.Store, Snapshot: r.takeSnapshot}
	if r.req.Force {
		r.source.Store = marker.NewStore(afero.NewMemMapFs(), "")
		r.source.Host = host.New(r.Repo, r.source.Store)
	}
	return r.source.Load()
}

func (r *run) takeSnapshot(ctx context.Context) (*snapshot.Snapshot, error) {
	r.snapshotOnce.Do(func() {
		spec := snapshot.Spec{Repo: r.scratch, Listing: r.source.Listing, Carry: r.config.Carry, Host: r.source.Host}
		if spec.Commit, r.snapshotErr = r.Commit(ctx); r.snapshotErr != nil {
			return
		}
		if spec.Repo == nil {
			if spec.Repo, r.snapshotErr = r.Repo.NewScratch(); r.snapshotErr != nil {
				return
			}
			r.cleanups = append(r.cleanups, spec.Repo.Close)
		}
		if r.snapshot, r.snapshotErr = snapshot.Take(ctx, spec); r.snapshotErr == nil {
			r.cleanups = append(r.cleanups, r.snapshot.Release)
		}
	})
	return r.snapshot, r.snapshotErr
}

func (r *run) close() {
	for _, cleanup := range r.cleanups {
		cleanup()
	}
}

func (r *run) job(name string) *job {
	if i := slices.IndexFunc(r.jobs, func(j *job) bool { return j.Name == name }); i >= 0 {
		return r.jobs[i]
	}
	return nil
}

// needs returns the jobs that j waits for. A built-in check that the tree has
// no use for is not among them.
func (r *run) needs(j *job) (needs []*job) {
	for _, name := range j.Needs {
		if need := r.job(name); need != nil {
			needs = append(needs, need)
		}
	}
	return needs
}

func (r *run) note(note string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.outcome.Notes, note) {
		r.outcome.Notes = append(r.outcome.Notes, note)
	}
}

type silent struct{}

func (silent) Planned([]string)       {}
func (silent) Started(string, int)    {}
func (silent) Advanced(string)        {}
func (silent) Finished(*CheckOutcome) {}
