package review

import (
	"context"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/git"
)

// plansDir holds the plans that agents work from.
const plansDir = ".plans/"

// A Commit is one commit of a line, with each reviewer's current verdict.
type Commit struct {
	git.Step
	Kind     string
	Verdicts map[string]Verdict

	// untouched holds the classes that it is known to leave alone.
	untouched map[string]bool
}

// A Branch is the commits up to a tip that the default branch lacks, newest first.
type Branch struct {
	*Reviews
	Tip     git.Commit
	Commits []*Commit
	// ToDefault means that they are about to be put on the default branch, and so are of kind merge too.
	ToDefault bool

	// base is the ref that has all that came before them, or "" if they are the whole history.
	base string
	// rewritten has, by reviewer, the open requests on commits that were amended or rebased away.
	rewritten map[string][]Verdict
}

// Branch returns the line that ends at a revision, measured against the usual remote.
func (r *Reviews) Branch(ctx context.Context, revision string) (*Branch, error) {
	tip, err := r.Engine.Repo.Commit(ctx, revision)
	if err != nil {
		return nil, err
	}
	trunk, err := r.Engine.Repo.Trunk(ctx, "")
	if err != nil {
		return nil, err
	}
	return r.branchTo(ctx, tip, trunk)
}

func (r *Reviews) branchTo(ctx context.Context, tip git.Commit, trunk git.Trunk) (*Branch, error) {
	repo := r.Engine.Repo
	line := &Branch{Reviews: r, Tip: tip, base: trunk.Remote}
	var offTrunk []string
	var err error
	if trunk.Local != "" {
		if offTrunk, err = repo.CommitsNotIn(ctx, trunk.Local, []string{tip.ID}); err != nil {
			return nil, err
		}
		// With no remote's to go by, a branch is measured against the local default branch.
		if line.base == "" && len(offTrunk) > 0 {
			line.base = trunk.Local
		}
		slices.Sort(offTrunk)
	}
	steps, err := repo.FirstParents(ctx, tip.ID, line.base)
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		commit := &Commit{Step: step, Kind: settings.KindCode}
		if _, off := slices.BinarySearch(offTrunk, step.ID); trunk.Local != "" && !off {
			commit.Kind = settings.KindMerge
		}
		if len(step.Changes) > 0 && !slices.ContainsFunc(step.Changes, func(c git.Change) bool { return !strings.HasPrefix(c.Path, plansDir) }) {
			commit.Kind = settings.KindPlan
		}
		if commit.Verdicts, err = r.verdicts(step.ID); err != nil {
			return nil, err
		}
		line.Commits = append(line.Commits, commit)
	}
	if err := line.findRewritten(ctx); err != nil {
		return nil, err
	}
	return line, line.classify(ctx)
}

// classify asks the classifier once for the whole line, and only if a reviewer cares.
func (l *Branch) classify(ctx context.Context) error {
	if !slices.ContainsFunc(l.Config.ReviewerNames(), func(name string) bool { return l.Config.Reviewers[name].Classes != nil }) {
		return nil
	}
	var changes []git.Change
	for _, commit := range l.Commits {
		changes = append(changes, commit.Changes...)
	}
	result, err := l.Engine.TreeOf(l.Tip).Classify(ctx, changes)
	if err != nil {
		return err
	}
	classes := map[string][]string{}
	for _, path := range result.Paths {
		classes[path.Path] = append(classes[path.Path], path.Classes...)
	}
	for _, commit := range l.Commits {
		// A class that the tip's own configuration lacks is not listed, and so counts as touched.
		commit.untouched = map[string]bool{}
		for class := range result.Classes {
			commit.untouched[class] = !slices.ContainsFunc(commit.Changes, func(c git.Change) bool { return slices.Contains(classes[c.Path], class) })
		}
	}
	return nil
}

// A Requirement is one reviewer's review of one commit.
type Requirement struct {
	Reviewer string
	Commit   *Commit
	Kind     string
}

// Verdict is the current verdict. Its result is "" if there is none.
func (n Requirement) Verdict() Verdict { return n.Commit.Verdicts[n.Reviewer] }

// Applies returns a reviewer's review of a commit, and whether the configuration asks for it.
func (l *Branch) Applies(name string, commit *Commit) (Requirement, bool) {
	reviewer, need := l.Config.Reviewers[name], Requirement{Reviewer: name, Commit: commit, Kind: commit.Kind}
	takes := func(kind string) bool { return reviewer.Kinds == nil || slices.Contains(reviewer.Kinds, kind) }
	if l.ToDefault && commit.Kind == settings.KindCode && takes(settings.KindMerge) {
		need.Kind = settings.KindMerge
	}
	touched := reviewer.Classes == nil || slices.ContainsFunc(reviewer.Classes, func(class string) bool { return !commit.untouched[class] })
	return need, touched && takes(need.Kind)
}

// Required returns what a push of the tip depends on: for each reviewer, the newest
// commit that concerns it. A docs commit thus neither costs a code review, nor hides the lack of one.
func (l *Branch) Required() (needs []Requirement) {
	for _, name := range l.Config.ReviewerNames() {
		for _, commit := range l.Commits {
			need, applies := l.Applies(name, commit)
			if !applies && !need.Verdict().Result.Decided() {
				continue
			}
			// Whatever has come since a request may be the answer. And a subagent reviews what is checked out.
			if result := need.Verdict().Result; result.Objects() || !result.Satisfies() && l.Config.Reviewers[name].Agent != "" {
				need.Commit = l.Commits[0]
			}
			needs = append(needs, need)
			break
		}
	}
	return needs
}

// Open returns a reviewer's requests up to a commit that no approval or skip has followed, newest first.
func (l *Branch) Open(reviewer string, upTo *Commit) (open []Verdict) {
	for _, commit := range l.Commits[slices.Index(l.Commits, upTo):] {
		if v := commit.Verdicts[reviewer]; v.Result.Satisfies() {
			break
		} else if v.Result.Objects() {
			open = append(open, v)
		}
	}
	return append(open, l.rewritten[reviewer]...)
}

// since returns the commit from which a review has to look, or "" for the very start.
func (l *Branch) since(ctx context.Context, need Requirement) (string, error) {
	older := l.Commits[slices.Index(l.Commits, need.Commit):]
	// Across a merge, the change since an approval would hold all that others did meanwhile.
	for i := 1; i < len(older) && len(older[i-1].Parents) == 1; i++ {
		if older[i].Verdicts[need.Reviewer].Result == Approve {
			return older[i].ID, nil
		}
	}
	if l.base != "" {
		return l.Engine.Repo.MergeBase(ctx, l.base, need.Commit.ID)
	}
	// With no default branch to go by, all that no remote has is new.
	out, err := l.Engine.Repo.Output(ctx, "rev-list", "--first-parent", need.Commit.ID, "--not", "--remotes", "--")
	if unpublished := max(len(git.SplitLines(out)), 1); err == nil && unpublished < len(older) {
		return older[unpublished].ID, nil
	}
	return "", err
}

// kindSince returns the kind of a review that looks back to base. A plan on top
// of unreviewed code must not get that code approved as a plan.
func (l *Branch) kindSince(base string, need Requirement) string {
	for _, commit := range l.Commits[slices.Index(l.Commits, need.Commit):] {
		if need.Kind != settings.KindPlan || commit.ID == base {
			break
		}
		if older, applies := l.Applies(need.Reviewer, commit); applies {
			need.Kind = older.Kind
		}
	}
	return need.Kind
}
