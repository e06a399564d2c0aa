package unsaved

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/git"
)

// A Move is a tip that a command lets go of.
type Move struct {
	Tip string // a commit's id, or HEAD
	// Branches lists the local branches that are deleted or moved away.
	Branches []string
	// To is the id of the commit that is kept in its place, if any.
	To string
	// RemoteBranches lists the remote-tracking branches that go, as in origin/topic.
	RemoteBranches []string
	// KeptOnlyBy, if not nil, lists the only refs that are sure to stay.
	KeptOnlyBy []string
}

// others names, for rev-list, all that stays.
func (m Move) others() (args []string) {
	if m.KeptOnlyBy != nil {
		return m.KeptOnlyBy
	}
	for _, branch := range m.Branches {
		args = append(args, "--exclude="+branch)
	}
	args = append(args, "--branches", "--tags")
	for _, branch := range m.RemoteBranches {
		args = append(args, "--exclude="+branch)
	}
	args = append(args, "--remotes")
	if m.To != "" {
		args = append(args, m.To)
	}
	return args
}

// Stranded describes the commits that no branch, tag or remote-tracking ref
// would reach after a move, newest first. There are none if their changes have
// been squashed or copied onto a branch that stays.
func Stranded(ctx context.Context, repo *git.Repo, move Move) ([]string, error) {
	list := []string{"rev-list", "--topo-order", "--no-commit-header", "--format=%H %s", move.Tip, "--not"}
	out, err := repo.Output(ctx, slices.Concat(list, move.others(), []string{"--"})...)
	if err != nil || out == "" {
		return nil, err
	}
	var ids, described []string
	for _, line := range git.SplitLines(out) {
		id, subject, _ := strings.Cut(line, " ")
		ids = append(ids, id)
		described = append(described, fmt.Sprintf("%s (%s)", git.Short(id), subject))
	}
	if kept, err := copiedElsewhere(ctx, repo, move, ids); kept || err != nil {
		return nil, err
	}
	return described, nil
}

// searched is how many of the commits that stay are compared with a branch.
const searched = "--max-count=1000"

// copiedElsewhere reports whether the commits that stay make the same change as
// the stranded ones, in one commit or one by one.
func copiedElsewhere(ctx context.Context, repo *git.Repo, move Move, stranded []string) (bool, error) {
	list := []string{"rev-list", "--no-merges", searched, "^" + move.Tip}
	out, err := repo.Output(ctx, slices.Concat(list, move.others(), []string{"--"})...)
	if err != nil || out == "" {
		return false, err
	}
	trunk, err := repo.Trunk(ctx, "")
	if err != nil {
		return false, err
	}
	// To diff-tree, "TIP BASE" is one commit that makes the branch's whole change.
	var wholes []string
	for _, target := range []string{trunk.Remote, trunk.Local, "HEAD"} {
		if base, _ := repo.MergeBase(ctx, target, move.Tip); base != "" && base != stranded[0] {
			wholes = append(wholes, stranded[0]+" "+base)
		}
	}
	touched, err := repo.OutputWithStdin(ctx, git.Terminate(stranded, "\n"), "diff-tree", "--stdin", "--root",
		"--no-commit-id", "-r", "-z", "--name-only")
	if err != nil || touched == "" {
		return false, err
	}
	kept, err := patchIDs(ctx, repo, git.SplitLines(out), git.SplitNUL(touched))
	if err != nil || len(kept) == 0 {
		return false, err
	}
	isKept := func(id string) bool { return slices.Contains(kept, id) }
	for _, whole := range slices.Compact(wholes) {
		if ids, err := patchIDs(ctx, repo, []string{whole}, nil); err != nil || slices.ContainsFunc(ids, isKept) {
			return err == nil, err
		}
	}
	// A merge or an empty commit has no patch, so the counts differ.
	each, err := patchIDs(ctx, repo, stranded, nil)
	return len(each) == len(stranded) && len(slices.DeleteFunc(each, isKept)) == 0, err
}

// patchIDs hashes what each commit changes, whitespace included. Given paths,
// it leaves out the commits that touch none of them.
func patchIDs(ctx context.Context, repo *git.Repo, commits, paths []string) (ids []string, err error) {
	const maxPaths = 100 // A few are enough to pick the commits, and they fit on a command line.
	if paths != nil {
		args := append([]string{"--literal-pathspecs", "rev-list", "--no-walk", "--stdin", "--"},
			paths[:min(len(paths), maxPaths)]...)
		out, err := repo.OutputWithStdin(ctx, git.Terminate(commits, "\n"), args...)
		commits = git.SplitLines(out)
		if err != nil || len(commits) == 0 {
			return nil, err
		}
	}
	patches, err := repo.OutputWithStdin(ctx, git.Terminate(commits, "\n"), "diff-tree", "--stdin", "--root", "--patch",
		"--unified=0", "--full-index", "--no-renames")
	if err != nil || patches == "" {
		return nil, err
	}
	out, err := repo.OutputWithStdin(ctx, patches, "patch-id", "--verbatim")
	for _, line := range git.SplitLines(out) {
		id, _, _ := strings.Cut(line, " ")
		ids = append(ids, id)
	}
	return ids, err
}
