package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/treemark/treemark/internal/engine/store"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/marker"
)

// A lookup decides which of one job's units run, and why.
type lookup struct {
	*planner
	current   *job
	explainer *explainer
	// changes has what has changed since each record of a pass. Many units may share one.
	changes map[string]string
}

func newLookup(p *planner, j *job) *lookup {
	explainer := newExplainer(p.store, p.workspace.facts)
	return &lookup{planner: p, current: j, explainer: explainer, changes: map[string]string{}}
}

func (l *lookup) decideAll(ctx context.Context) {
	for i, u := range l.current.units {
		l.current.units[i] = l.decide(ctx, u)
	}
	if !l.preview && !l.current.ReadOnly && len(l.current.pending()) > 0 {
		l.workspace.facts.machine.PinHistory(ctx)
	}
}

func (l *lookup) decide(ctx context.Context, u unit) unit {
	j := l.current
	var change string
	wholeTree := u.WholeTreeReason
	if !j.byFile() {
		u.last = l.store.Last(j.Name, u.Name)
	}
	mayHavePassed := u.CostlyInputs == nil || u.last.PassedKey != ""
	if j.settings.Cacheable() && mayHavePassed && !j.hasOwnFlags() {
		nearest := l.nearestPass(ctx, u)
		change = nearest.change
		if nearest.pass != nil {
			wholeTree = cmp.Or(nearest.pass.WholeTreeReason, wholeTree)
		}
		if change == "" {
			u.stored = nearest.pass
		} else if nearest.holds && j.mustRun == "" {
			u.unconfirmed = nearest.pass
		}
	}
	switch {
	case j.mustRun != "":
		u.runs = true
		u.reason = j.mustRun
	case u.stored != nil:
		u.reason = "passed " + plaintext.Ago(u.stored.Time)
	// A marker does not say whether a check of one unit leaves files for another.
	case j.answered && (l.preview || len(j.units) > 1 || j.work.Instant):
		u.reason = markerReason(j.marker)
	case change != "":
		u.runs = true
		u.reason = change
	case j.work.Instant:
		u.runs = true
		u.reason = "this tree has no marker"
	case j.byFile():
		u.runs = true
		u.reason = l.explainer.fileMiss(l.store.Last(j.Name, ""), j.work.Shared)
	default:
		u.runs = true
		u.reason = l.explainer.miss(u)
	}
	if wholeTree != "" {
		u.reason += "; depends on the whole tree, since " + wholeTree
	}
	if l.preview && u.runs && u.unconfirmed == nil && j.work.Remark != nil {
		if remark := j.work.Remark(ctx, u.Unit); remark != "" {
			u.reason += "; " + remark
		}
	}
	return u
}

// A candidate is a stored pass, with why it is not enough, if it is not.
type candidate struct {
	pass   *marker.Pass
	change string
	// holds means that nothing that it depends on has changed.
	holds bool
}

// nearestPass returns a pass that is enough, or else one that holds, or else the newest under the unit's key.
func (l *lookup) nearestPass(ctx context.Context, u unit) (nearest candidate) {
	work := l.current.work
	for pass := range l.store.Passes(l.current.Name, u.key()) {
		c := candidate{pass: &pass.Pass}
		if work.Outdated != nil {
			c.change = work.Outdated(ctx, u.Unit, pass.Pass)
		}
		if c.change == "" {
			c.change = l.changeSince(ctx, pass)
		}
		c.holds = c.change == ""
		if c.holds && work.Unconfirmed != nil {
			c.change = work.Unconfirmed(u.Unit, pass.Pass)
		}
		if c.change == "" {
			return c
		}
		if nearest.pass == nil || c.holds && !nearest.holds {
			nearest = c
		}
	}
	return nearest
}

// changeSince names something that a pass was seen to use and that has changed, or returns "".
func (l *lookup) changeSince(ctx context.Context, pass store.Pass) string {
	change, known := l.changes[pass.Record]
	if !known {
		change = l.firstChange(ctx, pass.Seen)
		l.changes[pass.Record] = change
	}
	return change
}

func (l *lookup) firstChange(ctx context.Context, seen marker.Manifest) string {
	// The tree's facts are the cheapest. History changes with nearly anything, and so explains least.
	rank := func(fact marker.Fact) int {
		switch {
		case fact.Kind.OfTree():
			return 0
		case fact.Kind == marker.History:
			return 2
		}
		return 1
	}
	byRank := func(a, b marker.Fact) int { return rank(a) - rank(b) }
	for _, then := range slices.SortedStableFunc(slices.Values(seen), byRank) {
		now, err := l.factNow(ctx, then.Ref())
		switch {
		case err != nil:
			return err.Error()
		case now == then:
		case then.Kind == marker.File, then.Kind == marker.Stat:
			return describe(then, now) + l.readBy()
		default:
			return describe(then, now)
		}
	}
	return ""
}

func (l *lookup) readBy() string {
	if l.current.settings.Run != "" {
		return ", and the check reads it"
	}
	return ", and the tests read it"
}

func (l *lookup) factNow(ctx context.Context, ref marker.Ref) (marker.Fact, error) {
	if ref.Kind != marker.Need {
		return l.workspace.facts.fact(ctx, ref)
	}
	if need := l.job(ref.Name); need != nil && len(need.units) == 1 {
		return need.asNeed(), nil
	}
	return marker.Fact{}, nil
}
