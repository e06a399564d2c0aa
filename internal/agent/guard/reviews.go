package guard

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/agent/review"
	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/shell"
)

// requireReviews applies the review gate to what a push would publish.
func (g *gitCall) requireReviews(p push) {
	onlyDeletes := len(p.refspecs) > 0 && !p.Has("tags") && len(p.deleted()) == len(p.refspecs)
	if p.Has("delete") || onlyDeletes {
		return
	}
	decision, reviews, err := g.gate(p)
	switch {
	case errors.Is(err, review.ErrOff) || !g.enabled(g.command, settings.GuardUnreviewedPush):
	case err != nil:
		g.refuse(settings.GuardUnreviewedPush,
			fmt.Sprintf("A push needs the reviewers' approval, and that cannot be checked: %v.", err),
			"Run `git push REMOTE BRANCH` as a command of its own.")
	default:
		if g.Record {
			reviews.LogPush("agent", decision)
		}
		if len(decision.Missing) > 0 {
			g.refuse(settings.GuardUnreviewedPush, "Not yet, since "+decision.Reason(), decision.Remedy())
		}
		for _, skip := range decision.Skips {
			g.note(skip)
		}
	}
}

func (g *gitCall) gate(p push) (d review.Decision, _ *review.Reviews, err error) {
	// Where the repository is in doubt, the one where the line starts says whether reviews matter.
	repo, doubt := g.open()
	if doubt != nil {
		repo = git.Enclosing(g.Dir)
		if repo == nil {
			return d, nil, review.ErrOff
		}
	}
	e, err := engine.Open(g.ctx(), repo.Root)
	if errors.Is(err, git.ErrNoRepository) || err == nil && e.Repo.CommonDir != repo.CommonDir {
		e, err = engine.Open(g.ctx(), g.worktreeOf(repo))
	}
	if err != nil {
		return d, nil, err
	}
	if doubt == nil && g.changed&(changesHead|changesRefs) != 0 {
		doubt = errEarlierCommand
	}
	var publications []review.Publication
	if doubt == nil {
		publications, doubt = g.publications(repo, p)
	}
	var commits []string
	for _, published := range publications {
		commits = append(commits, published.Commit.ID)
	}
	reviews, err := review.Open(g.ctx(), e, p.remote, commits...)
	if err := cmp.Or(err, doubt); err != nil {
		return d, nil, err
	}
	d, err = reviews.Gate(g.ctx(), p.remote, publications)
	return d, reviews, err
}

// worktreeOf returns the working tree of a repository that was named by --git-dir from elsewhere.
func (g *gitCall) worktreeOf(repo *git.Repo) string {
	worktrees, _ := repo.AllWorktrees(g.ctx())
	for _, worktree := range worktrees {
		if git.DirOf(worktree.Path) == repo.GitDir {
			return worktree.Path
		}
	}
	return repo.GitDir
}

// publications works out what git would send, without asking the remote.
func (g *gitCall) publications(repo *git.Repo, p push) (publications []review.Publication, err error) {
	if !shell.Known(cmp.Or(strings.Join(p.refspecs, ""), p.remote)) {
		return nil, errUnknownArgument
	}
	branch, err := repo.HeadBranch(g.ctx())
	if err != nil {
		return nil, err
	}
	var sources, targets []string
	for _, refspec := range p.allRefspecs() {
		source, target, _ := strings.Cut(strings.TrimPrefix(refspec, "+"), ":")
		if refspec == ":" { // all the branches that the remote has too
			source, target = "refs/heads/*", "refs/heads/*"
		}
		prefix, suffix, isPattern := strings.Cut(source, "*")
		if !isPattern {
			if source != "" && source[0] != '^' {
				sources = append(sources, source)
				targets = append(targets, p.targetOf(source, target, branch))
			}
			continue
		}
		refs, err := repo.RefNames(g.ctx())
		if err != nil {
			return nil, err
		}
		for _, ref := range refs {
			rest, starts := strings.CutPrefix(ref, prefix)
			middle, ends := strings.CutSuffix(rest, suffix)
			if starts && ends && (refspec != ":" || slices.Contains(refs, "refs/remotes/"+p.remote+"/"+middle)) {
				sources = append(sources, ref)
				targets = append(targets, strings.Replace(cmp.Or(target, source), "*", middle, 1))
			}
		}
	}
	objects, err := repo.Resolve(g.ctx(), sources...)
	if err != nil {
		return nil, err
	}
	if i := slices.Index(objects, ""); i >= 0 {
		return nil, fmt.Errorf("%q names nothing here", sources[i])
	}
	commits, err := repo.Commits(g.ctx(), objects...)
	for i, commit := range commits {
		if commit.ID != "" { // A tag may be of something else.
			publications = append(publications, review.Publication{Ref: targets[i], Commit: commit})
		}
	}
	return publications, err
}

// allRefspecs spells out the options and the settings that stand for refspecs.
func (p push) allRefspecs() (refspecs []string) {
	for i := 0; i < len(p.refspecs); i++ {
		if p.refspecs[i] == "tag" && i+1 < len(p.refspecs) {
			i++
			refspecs = append(refspecs, "refs/tags/"+p.refspecs[i])
		} else {
			refspecs = append(refspecs, p.refspecs[i])
		}
	}
	if p.Has("tags") {
		refspecs = append(refspecs, "refs/tags/*")
	}
	switch {
	case p.Has("mirror"), p.settings.Get("remote."+p.remote+".mirror") == "true":
		return []string{"refs/*"}
	case p.Has("all"):
		return append(refspecs, "refs/heads/*")
	case len(refspecs) > 0:
		return refspecs
	case len(p.configured()) > 0:
		return p.configured()
	case p.settings.Get("push.default") == "matching":
		return []string{":"}
	}
	return []string{"HEAD"}
}

// targetOf returns the ref of the remote that a refspec writes to, taking a bare name for a branch's.
func (p push) targetOf(source, target, branch string) string {
	if target == "" {
		target = source
		if source == "HEAD" || source == "@" {
			target = branch
		}
		if mode := p.settings.Get("push.default"); mode == "upstream" || mode == "tracking" {
			target = cmp.Or(p.settings.Get("branch."+target+".merge"), target)
		}
	}
	if strings.HasPrefix(target, "refs/") {
		return target
	}
	return "refs/heads/" + strings.TrimPrefix(target, "heads/")
}
