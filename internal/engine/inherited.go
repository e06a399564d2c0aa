package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/machine"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/snapshot"
	"github.com/treemark/treemark/marker"
)

// inheritedFailures returns a note for each check with failures that the change
// cannot have caused: all that their units used is as it was at the merge base.
// It is only advice, so in any doubt it says nothing.
func (t *Tree) inheritedFailures(
	ctx context.Context, p *plan, results map[*job]*result, m *machine.Machine,
) (notes []string) {
	failed := slices.DeleteFunc(p.asked(), func(j *job) bool {
		r := results[j]
		// What a check's needs and services gave it is not among its facts.
		return r.err != nil || len(r.failures) == 0 || len(j.needs) > 0 || len(r.usedByServices) > 0
	})
	if len(failed) == 0 || ctx.Err() != nil {
		return nil
	}
	base, branch := t.baseTree(ctx)
	if base == nil {
		return nil
	}
	w, err := base.newWorkspace(ctx, m, false)
	if err != nil {
		return nil
	}
	defer w.close()
	w.take = func(context.Context) (*snapshot.Snapshot, error) { return nil, errors.ErrUnsupported }
	for _, j := range failed {
		// A check that reads history depends on the whole tree, and may fail for the commits or the branch alone.
		if base.ID == t.ID && results[j].readHistory() {
			continue
		}
		names := inheritedUnits(ctx, j, results[j], base.planOf(ctx, w, p, j), w.facts)
		if len(names) == 0 {
			continue
		}
		what := j.Name
		if j.Unit != "" {
			what += " of " + plaintext.List(names)
		}
		note := fmt.Sprintf("your change did not break %s: nothing that it used differs from %s, the merge base with %s",
			what, git.Short(base.commit.ID), branch)
		if !t.InCI {
			note += fmt.Sprintf(".\nTo go on without the check, put %s=%s before the command", SkipVariable, j.Name)
		}
		notes = append(notes, note)
	}
	return notes
}

// baseTree returns the tree of the merge base with the default branch, or nil.
func (t *Tree) baseTree(ctx context.Context) (base *Tree, branch string) {
	trunk, err := t.Repo.Trunk(ctx, "")
	if err != nil {
		return nil, ""
	}
	ref := trunk.Remote
	branch = strings.TrimPrefix(ref, "refs/remotes/")
	if ref == "" && t.commit.ID == "" {
		// On the local default branch itself, its commits may well be the user's change.
		if head, err := t.Repo.HeadBranch(ctx); err == nil && head != trunk.Name {
			ref = trunk.Local
			branch = trunk.Name
		}
	}
	commit, err := t.MergeBase(ctx, ref)
	if err != nil || commit == "" {
		return nil, ""
	}
	base, _ = t.TreeAt(ctx, commit)
	return base, plaintext.QuoteIfUnsafe(branch)
}

// planOf splits this tree's version of another tree's job into units. It returns none if it cannot.
func (t *Tree) planOf(ctx context.Context, w *workspace, other *plan, j *job) []unit {
	all, _ := t.Checks(ctx)
	for _, check := range all {
		if check.Name != j.Name {
			continue
		}
		own := &job{Check: check, settings: w.facts.config.Checks[j.Name], focus: j.focus}
		if (&planner{plan: other, workspace: w}).splitIntoUnits(ctx, own) == nil {
			return own.units
		}
	}
	return nil
}

// inheritedUnits names the failed units that have the same key at the base, and would find the same there.
func inheritedUnits(ctx context.Context, j *job, r *result, atBase []unit, base *treeFacts) (names []string) {
	baseKeys := map[string]string{}
	for _, u := range atBase {
		baseKeys[u.Name] = u.key()
	}
	keys := j.keysByUnit()
	differs := func(u *checks.Unit) bool { return keys[u] != baseKeys[u.Name] }
	for _, failure := range r.failures {
		if slices.ContainsFunc(failure.Units, differs) || !base.allHold(ctx, failure.Seen) {
			continue
		}
		for _, u := range failure.Units {
			names = append(names, u.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// readHistory reports whether any failure may have come of git's history.
func (r *result) readHistory() bool {
	isHistory := func(fact marker.Fact) bool { return fact.Kind == marker.History }
	return slices.ContainsFunc(r.failures, func(f checks.Failure) bool { return slices.ContainsFunc(f.Seen, isHistory) })
}

func (j *job) keysByUnit() map[*checks.Unit]string {
	keys := make(map[*checks.Unit]string, len(j.units))
	for _, u := range j.units {
		keys[u.Unit] = u.key()
	}
	return keys
}
