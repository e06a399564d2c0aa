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
	if j.settings.Cacheable() {
		var nearest *marker.Pass
		nearest, change = l.nearestPass(ctx, u)
		if nearest != nil {
			wholeTree = cmp.Or(nearest.WholeTreeReason, wholeTree)
		}
		if change == "" {
			u.stored = nearest
		}
	}
	if !j.byFile() {
		u.last = l.store.Last(j.Name, u.Name)
	}
	switch {
	case j.mustRun != "":
		u.runs = true
		u.reason = j.mustRun
	case u.stored != nil:
		u.reason = "passed " + plaintext.Ago(u.stored.Time)
	// A marker does not say whether a check of one unit leaves files for another.
	case j.answered && (l.preview || len(j.units) > 1):
		u.reason = markerReason(j.marker)
	case change != "":
		u.runs = true
		u.reason = change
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
	if l.preview && u.runs && j.work.Remark != nil {
		if remark := j.work.Remark(ctx, u.Unit); remark != "" {
			u.reason += "; " + remark
		}
	}
	return u
}

// nearestPass returns a pass that holds now, or else the newest under the
// unit's key with what has changed since.
func (l *lookup) nearestPass(ctx context.Context, u unit) (nearest *marker.Pass, change string) {
	for pass := range l.store.Passes(l.current.Name, u.key) {
		var changed string
		if outdated := l.current.work.Outdated; outdated != nil {
			changed = outdated(ctx, u.Unit, pass.Pass)
		}
		if changed == "" {
			changed = l.changeSince(ctx, pass)
		}
		if changed == "" {
			return &pass.Pass, ""
		}
		if nearest == nil {
			nearest = &pass.Pass
			change = changed
		}
	}
	return nearest, change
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
