package engine

import (
	"context"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/marker"
)

// A unit is a [checks.Unit] with what the store knows of it.
type unit struct {
	*checks.Unit
	key string
	// pass is the one that holds now, stored or new.
	pass   *marker.Pass
	status Status
	reason string
	// failedBefore puts it first, since it is the likeliest to fail.
	failedBefore bool
}

// plan keys every unit that no marker covers, and finds those that must run.
func (r *run) plan(ctx context.Context) error {
	if err := r.loadSource(ctx); err != nil {
		return err
	}
	r.history = r.Store.Table("history")
	for _, check := range checks.For(r.source) {
		if j := r.job(check.Name); j != nil {
			j.Check = check
		}
	}
	// A check's needs are planned with it: it may depend on files that they leave.
	planned := map[*job]bool{}
	var order []*job
	var visit func(*job)
	visit = func(j *job) {
		if !planned[j] {
			planned[j] = true
			for _, need := range r.needs(j) {
				visit(need)
			}
			order = append(order, j)
		}
	}
	for _, j := range r.jobs {
		if j.open() || r.req.Mode == PlanOnly {
			visit(j)
		}
	}
	var group errgroup.Group
	for _, j := range order {
		group.Go(func() (err error) {
			ctx, cancel := context.WithTimeout(ctx, max(j.Limit(), time.Hour))
			defer cancel()
			if j.work, err = j.Plan(ctx, r.source); err == nil {
				r.keyUnits(j)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, j := range order {
		r.lookUp(ctx, j)
	}
	for _, j := range slices.Backward(order) {
		for _, need := range r.needs(j) {
			if len(j.pending()) > 0 && need.leavesFiles() && need.units[0].status == Cached {
				need.units[0].status, need.units[0].reason = Pending, j.Name+" needs the files that it leaves"
			}
		}
	}
	for _, j := range order {
		r.summarisePlan(j)
	}
	return nil
}

func (r *run) keyUnits(j *job) {
	for _, warning := range j.work.Warnings {
		r.note(warning)
	}
	for _, u := range j.work.Units {
		if !r.sharded(j) || ShardOf(u.Name, r.req.Shard.Count) == r.req.Shard.Index {
			j.units = append(j.units, &unit{Unit: u, key: u.Inputs.Key()})
		}
	}
	if j.work.PerFile {
		j.files = r.Store.Table("files of " + j.Name)
	}
}

// sharded reports whether the run has only a part of a check's units.
func (r *run) sharded(j *job) bool { return r.req.Shard != nil && j.Name == "test" && j.Run == "" }

// ShardOf returns a package's shard. It depends on nothing but the package's
// directory, so each shard's cache stays useful as packages come and go.
func ShardOf(dir string, shards int) int {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(dir))
	return int(hash.Sum32()>>8) % shards
}

// lookUp gives each unit its status and the reason for it.
func (r *run) lookUp(ctx context.Context, j *job) {
	forced := r.mustRun(j)
	explainer := &explainer{run: r, job: j}
	for _, u := range j.units {
		var stale string
		if j.Cacheable() {
			u.pass, stale = r.storedPass(ctx, j, u)
		}
		last, _ := r.history.Get(historyKey(j, u))
		last, u.failedBefore = strings.CutPrefix(last, failedMark)
		u.status = Pending
		switch {
		case forced != "":
			u.reason = forced
		case u.pass != nil:
			u.status, u.reason = Cached, "passed "+Ago(u.pass.Time)
			if u.pass.Note != "" {
				u.Note = u.pass.Note
			}
		case !j.open() && (j.work.PerFile || r.req.Mode == PlanOnly):
			u.status, u.reason = Cached, j.outcome.Reason
		case stale != "":
			u.reason = stale
		default:
			u.reason = explainer.miss(u, last)
		}
		if u.Note != "" && !strings.Contains(u.reason, u.Note) {
			u.reason += "; " + u.Note
		}
		if u.status == Pending && forced == "" && u.Setting != "" {
			u.Earlier = slices.DeleteFunc(r.Store.Passes(u.Setting), func(pass marker.Pass) bool { return r.changeSince(ctx, pass) != "" })
		}
		if len(u.Earlier) > 0 && r.req.Mode == PlanOnly {
			u.reason += "; unless it links to a binary that has passed"
		}
	}
}

// storedPass returns a pass that holds now, or else what has changed since the
// newest one under the unit's key.
func (r *run) storedPass(ctx context.Context, j *job, u *unit) (_ *marker.Pass, stale string) {
	if j.work.PerFile {
		value, _ := j.files.Get(u.key)
		if seconds, err := strconv.ParseInt(value, 10, 64); err == nil {
			return &marker.Pass{Time: time.Unix(seconds, 0)}, ""
		}
		return nil, ""
	}
	for _, pass := range r.Store.Passes(u.key) {
		change := r.changeSince(ctx, pass)
		if change == "" {
			return &pass, ""
		}
		if stale == "" {
			stale, u.Note = change, pass.Note
		}
	}
	return nil, stale
}

// changeSince names something that a pass was seen to depend on and that has
// changed, or returns "".
func (r *run) changeSince(ctx context.Context, pass marker.Pass) string {
	for _, then := range pass.Seen {
		now, err := marker.Fact{}, error(nil)
		if then.Kind != marker.Need {
			now, err = r.source.Fact(ctx, then.Kind, then.Name)
		} else if need := r.job(then.Name); need != nil && len(need.units) == 1 {
			now = need.asNeed()
		}
		switch {
		case err != nil:
			return err.Error()
		case now == then:
		case then.Kind == marker.File, then.Kind == marker.Stat:
			return describe(then, now) + ", and the tests read it"
		default:
			return describe(then, now)
		}
	}
	return ""
}

func (j *job) asNeed() marker.Fact {
	return marker.Fact{Kind: marker.Need, Name: j.Name, Value: j.units[0].key}
}

// leavesFiles reports whether the check's pass left ignored files in the snapshot.
func (j *job) leavesFiles() bool {
	return len(j.units) == 1 && j.units[0].pass != nil && j.units[0].pass.LeftFiles
}

// pending returns the units to run, those that failed last time first.
func (j *job) pending() []*checks.Unit {
	var first, rest []*checks.Unit
	for _, u := range j.units {
		switch {
		case u.status != Pending:
		case u.failedBefore:
			first = append(first, u.Unit)
		default:
			rest = append(rest, u.Unit)
		}
	}
	return append(first, rest...)
}

func (r *run) summarisePlan(j *job) {
	o := j.outcome
	o.Total, o.PerFile = len(j.units), j.work.PerFile
	o.Reused = o.Total - len(j.pending())
	r.listUnits(j)
	if i := slices.IndexFunc(j.units, func(u *unit) bool { return u.status == Pending }); i >= 0 {
		o.Status, o.Reason = Pending, j.units[i].reason
		return
	}
	if !j.open() {
		return
	}
	var newest time.Time
	for _, u := range j.units {
		if u.pass.Time.After(newest) {
			newest = u.pass.Time
		}
	}
	if o.Status, o.Reason = Cached, "passed "+Ago(newest); o.Total == 0 {
		o.Status, o.Reason = Passed, "nothing to check"
	}
}

func (r *run) listUnits(j *job) {
	j.outcome.Units = nil
	for _, u := range j.units {
		if !j.work.PerFile || u.status != Cached || r.req.Mode == PlanOnly {
			j.outcome.Units = append(j.outcome.Units, UnitOutcome{Name: u.Name, Status: u.status, Reason: u.reason})
		}
	}
}
