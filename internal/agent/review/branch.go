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

// A Commit is one commit of a branch, with each reviewer's current verdict.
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

// Branch returns the branch that ends at a revision, measured against the usual remote.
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
	branch := &Branch{Reviews: r, Tip: tip, base: trunk.Remote}
	var offTrunk []string
	var err error
	if trunk.Local != "" {
		if offTrunk, err = repo.CommitsNotIn(ctx, trunk.Local, []string{tip.ID}); err != nil {
			return nil, err
		}
		// With no remote's to go by, a branch is measured against the local default branch.
		if branch.base == "" && len(offTrunk) > 0 {
			branch.base = trunk.Local
		}
		slices.Sort(offTrunk)
	}
	steps, err := repo.FirstParents(ctx, tip.ID, branch.base)
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		commit := &Commit{Step: step, Kind: settings.KindCode}
		if _, off := slices.BinarySearch(offTrunk, step.ID); trunk.Local != "" && !off {
			commit.Kind = settings.KindMerge
		}
		isCode := func(c git.Change) bool { return !strings.HasPrefix(c.Path, plansDir) }
		if len(step.Changes) > 0 && !slices.ContainsFunc(step.Changes, isCode) {
			commit.Kind = settings.KindPlan
		}
		if commit.Verdicts, err = r.verdicts(step.ID); err != nil {
			return nil, err
		}
		branch.Commits = append(branch.Commits, commit)
	}
	if err := branch.classify(ctx); err != nil {
		return nil, err
	}
	return branch, branch.findRewritten(ctx)
}

// classify asks the classifier once for the whole branch, and only if a reviewer cares.
func (b *Branch) classify(ctx context.Context) error {
	hasClasses := func(name string) bool { return b.Config.Reviewers[name].Classes != nil }
	if !slices.ContainsFunc(b.Config.ReviewerNames(), hasClasses) {
		return nil
	}
	var changes []git.Change
	for _, commit := range b.Commits {
		changes = append(changes, commit.Changes...)
	}
	result, err := b.Engine.TreeOf(b.Tip).Classify(ctx, changes)
	if err != nil {
		return err
	}
	classes := map[string][]string{}
	for _, path := range result.Paths {
		classes[path.Path] = append(classes[path.Path], path.Classes...)
	}
	for _, commit := range b.Commits {
		// A class that the tip's own configuration lacks is not listed, and so counts as touched.
		commit.untouched = map[string]bool{}
		for class := range result.Classes {
			inClass := func(c git.Change) bool { return slices.Contains(classes[c.Path], class) }
			commit.untouched[class] = !slices.ContainsFunc(commit.Changes, inClass)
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
func (r Requirement) Verdict() Verdict { return r.Commit.Verdicts[r.Reviewer] }

// Applies returns a reviewer's review of a commit, and whether the configuration asks for it.
func (b *Branch) Applies(name string, commit *Commit) (Requirement, bool) {
	reviewer := b.Config.Reviewers[name]
	required := Requirement{Reviewer: name, Commit: commit, Kind: commit.Kind}
	takes := func(kind string) bool { return reviewer.Kinds == nil || slices.Contains(reviewer.Kinds, kind) }
	if b.ToDefault && commit.Kind == settings.KindCode && takes(settings.KindMerge) {
		required.Kind = settings.KindMerge
	}
	touched := reviewer.Classes == nil ||
		slices.ContainsFunc(reviewer.Classes, func(class string) bool { return !commit.untouched[class] })
	return required, touched && takes(required.Kind)
}

// Required returns what a push of the tip depends on: for each reviewer, the newest
// commit that concerns it. A docs commit thus neither costs a code review, nor hides the lack of one.
func (b *Branch) Required() (requirements []Requirement) {
	for _, name := range b.Config.ReviewerNames() {
		for _, commit := range b.Commits {
			required, applies := b.Applies(name, commit)
			if !applies && !required.Verdict().Result.Decided() {
				continue
			}
			// A later commit may answer a request for changes, and a subagent reviews only what is checked out.
			result := required.Verdict().Result
			if result.Objects() || !result.Satisfies() && b.Config.Reviewers[name].Agent != "" {
				required.Commit = b.Commits[0]
			}
			requirements = append(requirements, required)
			break
		}
	}
	return requirements
}

// Covered reports whether a reviewer has approved a later commit, and so has been shown this one too.
func (b *Branch) Covered(reviewer string, commit *Commit) bool {
	later := b.Commits[:slices.Index(b.Commits, commit)]
	return slices.ContainsFunc(later, func(c *Commit) bool { return c.Verdicts[reviewer].Result == Approve })
}

// Open returns a reviewer's requests up to a commit that no approval or skip has followed, newest first.
func (b *Branch) Open(reviewer string, upTo *Commit) (open []Verdict) {
	for _, commit := range b.Commits[slices.Index(b.Commits, upTo):] {
		if v := commit.Verdicts[reviewer]; v.Result.Satisfies() {
			break
		} else if v.Result.Objects() {
			open = append(open, v)
		}
	}
	return append(open, b.rewritten[reviewer]...)
}

// since returns the commit from which a review has to look, or "" for the very start.
func (b *Branch) since(ctx context.Context, required Requirement) (string, error) {
	older := b.Commits[slices.Index(b.Commits, required.Commit):]
	// Across a merge, the change since an approval would hold all that others did meanwhile.
	for i := 1; i < len(older) && len(older[i-1].Parents) == 1; i++ {
		if older[i].Verdicts[required.Reviewer].Result == Approve {
			return older[i].ID, nil
		}
	}
	if b.base != "" {
		return b.Engine.Repo.MergeBase(ctx, b.base, required.Commit.ID)
	}
	// With no default branch to go by, all that no remote has is new.
	out, err := b.Engine.Repo.Output(ctx, "rev-list", "--first-parent", required.Commit.ID, "--not", "--remotes", "--")
	if unpublished := max(len(git.SplitLines(out)), 1); err == nil && unpublished < len(older) {
		return older[unpublished].ID, nil
	}
	return "", err
}

// kindSince returns the kind of a review that looks back to base. A plan on top
// of unreviewed code must not get that code approved as a plan.
func (b *Branch) kindSince(base string, required Requirement) string {
	for _, commit := range b.Commits[slices.Index(b.Commits, required.Commit):] {
		if required.Kind != settings.KindPlan || commit.ID == base {
			break
		}
		if older, applies := b.Applies(required.Reviewer, commit); applies {
			required.Kind = older.Kind
		}
	}
	return required.Kind
}
