package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/engine/store"
	"github.com/treemark/treemark/marker"
)

// A unit is a [checks.Unit] with what the store knows of it.
type unit struct {
	*checks.Unit
	// keyed returns all its inputs and their key, which may take some work the first time.
	keyed func() (marker.Manifest, string)
	// stored is a pass that holds now, if there is one.
	stored *marker.Pass
	// unconfirmed is a pass that holds, and that its check wants to add to.
	unconfirmed *marker.Pass
	// runs says whether it is to run, and reason says why or why not.
	runs   bool
	reason string
	last   store.Last
}

func newUnit(ctx context.Context, u *checks.Unit, facts *treeFacts) unit {
	ctx = context.WithoutCancel(ctx)
	keyed := func() (marker.Manifest, string) {
		if u.CostlyInputs == nil {
			return u.Inputs, u.Inputs.Key()
		}
		more, err := u.CostlyInputs(ctx)
		if err != nil {
			more = marker.Manifest{checks.WholeTree(facts)}
		}
		all := slices.Concat(u.Inputs, more)
		return all, all.Key()
	}
	return unit{Unit: u, keyed: sync.OnceValues(keyed)}
}

func (u unit) inputs() marker.Manifest {
	inputs, _ := u.keyed()
	return inputs
}

func (u unit) key() string {
	_, key := u.keyed()
	return key
}

// A planner makes one plan.
type planner struct {
	*plan
	req       Request
	workspace *workspace
	store     *store.Store
}

// makePlan keys the units of each selected job that no marker answers, and finds those that must run.
func makePlan(ctx context.Context, selected *plan, req Request, w *workspace, stored *store.Store) (*plan, error) {
	made := *selected
	made.jobs = nil
	for _, j := range selected.jobs {
		own := *j
		made.jobs = append(made.jobs, &own)
	}
	p := &planner{plan: &made, req: req, workspace: w, store: stored}
	order := p.needsFirst()
	var group errgroup.Group
	for _, j := range order {
		group.Go(func() error { return p.splitIntoUnits(ctx, j) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, j := range order {
		made.notes = append(made.notes, j.work.Warnings...)
		j.alone = stored.IsWriter(j.Name)
		newLookup(p, j).decideAll(ctx)
	}
	for _, j := range slices.Backward(order) {
		rerunNeedsThatLeaveFiles(j)
	}
	return &made, nil
}

// needsFirst returns the jobs to plan, each after those that it needs. A check's
// needs are planned with it, since it may depend on files that they leave.
func (p *planner) needsFirst() (order []*job) {
	var visit func(*job)
	visit = func(j *job) {
		if slices.Contains(order, j) {
			return
		}
		for _, name := range j.settings.Needs {
			// A built-in check that the tree has no use for is not among the jobs.
			if need := p.job(name); need != nil {
				j.needs = append(j.needs, need)
				visit(need)
			}
		}
		order = append(order, j)
	}
	for _, j := range p.asked() {
		if !j.answered || p.preview {
			visit(j)
		}
	}
	return order
}

func (p *planner) splitIntoUnits(ctx context.Context, j *job) error {
	ctx, cancel := context.WithTimeout(ctx, max(j.settings.Limit(), time.Hour))
	defer cancel()
	in, warning, err := p.workspace.inputFor(ctx, j)
	if err != nil {
		return err
	}
	in.Audit = p.req.Force
	in.Focus = j.focus
	for _, other := range p.jobs {
		if other.leftOut == "" || other.marker != nil {
			in.Alongside = append(in.Alongside, other.Name)
		}
	}
	if j.work, err = j.Plan(ctx, in); err != nil {
		return err
	}
	if j.work == nil || j.work.Run == nil {
		return fmt.Errorf("the plan of the check %s has no Run", j.Name)
	}
	j.work.Warnings = append([]string{warning}, j.work.Warnings...)
	for _, u := range j.work.Units {
		if p.req.Shard == nil || !j.Shardable || p.req.Shard.has(u.Name) {
			j.units = append(j.units, newUnit(ctx, u, p.workspace.facts))
		}
	}
	return nil
}

func (w *workspace) inputFor(ctx context.Context, j *job) (in *checks.Input, warning string, err error) {
	in = &checks.Input{Settings: j.settings, Tree: w.facts}
	in.Exec = func(ctx context.Context) (checks.Exec, error) { return w.execFor(ctx, j) }
	in.Shared, warning, err = w.facts.sharedInputs(ctx, j)
	return in, warning, err
}

// rerunNeedsThatLeaveFiles has the files that j needs made again, if j is to run.
func rerunNeedsThatLeaveFiles(j *job) {
	for _, need := range j.needs {
		if len(j.pending()) > 0 && need.leftFiles(nil) && !need.units[0].runs {
			need.units[0].runs = true
			need.units[0].reason = j.Name + " needs the files that it leaves"
		}
	}
}

// asNeed is the fact by which a pass depends on the files that j left.
func (j *job) asNeed() marker.Fact {
	return marker.Fact{Kind: marker.Need, Name: j.Name, Value: j.units[0].key()}
}

// leftFiles reports whether the check's pass, new or stored, left ignored files in the snapshot.
func (j *job) leftFiles(r *result) bool {
	if len(j.units) != 1 {
		return false
	}
	pass := r.passOf(j.units[0])
	return pass != nil && pass.LeftFiles
}

// pending returns the units to run: those that failed last time, then the longest first.
func (j *job) pending() []*checks.Unit {
	units := slices.DeleteFunc(slices.Clone(j.units), func(u unit) bool { return !u.runs })
	slices.SortStableFunc(units, func(a, b unit) int {
		switch {
		case a.last.Failed == b.last.Failed:
			return cmp.Compare(b.last.Seconds, a.last.Seconds)
		case a.last.Failed:
			return -1
		}
		return 1
	})
	pending := make([]*checks.Unit, len(units))
	for i, u := range units {
		pending[i] = u.Unit
	}
	return pending
}

// byFile reports whether the units are files, which are too many to explain or to list one by one.
func (j *job) byFile() bool { return j.Unit == checks.FileUnit }
