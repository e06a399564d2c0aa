package guard

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/agent/unsaved"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/internal/sys"
)

func (j *judge) remove(c shell.Command) {
	o := shell.Syntax{Options: "recursive|r|R", Abbreviated: true}.Parse(c.Args[1:])
	if o.Has("help", "version") {
		return
	}
	if c.AsRoot {
		j.object(c, settings.GuardSudoRemove, "`sudo rm` can delete anything on the machine.",
			"Remove your own files without sudo. "+leaveToUser)
	}
	for _, name := range o.Operands {
		path := c.Path(name)
		switch {
		case holdsVerdicts(path):
			j.object(c, settings.GuardMarkerWrite, "That would delete the verdicts of reviews.",
				"To remove the markers, run `treemark clean`.")
		case !o.Has("recursive") || name == "" || !shell.Known(path):
		case j.isVital(path):
			j.object(c, settings.GuardRemoveRoot, "`rm -r "+path+"` would delete the root or the home directory.",
				"Name the directory that you mean.")
		case filepath.Base(path) == "*" && git.DirOf(filepath.Dir(path)) != "":
			root := sys.RealPath(filepath.Dir(path))
			j.unlessSaved(c, path, root, func() (string, error) { return unsaved.Uncommitted(j.ctx(), root) })
			fallthrough
		default:
			for _, target := range targets(c, []string{name}) {
				j.removeDir(c, target)
			}
		}
	}
}

// emptiedByFind returns the directories of a `find -delete` that has no test to spare any file.
func emptiedByFind(c shell.Command) []string {
	if c.Program() != "find" || !slices.Contains(c.Args, "-delete") {
		return nil
	}
	end := slices.IndexFunc(c.Args, func(arg string) bool { return strings.HasPrefix(arg, "-") })
	isTest := func(arg string) bool {
		return !slices.Contains([]string{"-delete", "-depth", "-mindepth", "1", "-type",
			"f"}, arg)
	}
	if end < 1 || slices.ContainsFunc(c.Args[end:], isTest) {
		return nil
	}
	return c.Args[1:end]
}

// holdsVerdicts leaves out the markers, since removing one only makes checks run.
func holdsVerdicts(path string) bool {
	isStateDir := strings.HasSuffix(strings.TrimRight(path, `/\*`), "treemark")
	return inState(path) && (isStateDir || strings.Contains(filepath.ToSlash(path), "/treemark/reviews"))
}

// isVital reports whether a path is, holds or is everything in the root or the home directory.
func (j *judge) isVital(path string) bool {
	if base := filepath.Base(path); strings.Trim(base, "*") == "" || base == ".*" || base == ".[!.]*" {
		path = filepath.Dir(path)
	}
	return path == filepath.Dir(path) || j.Home != "" && holds(path, j.Home)
}

// removeDir asks about each repository and worktree that goes with a directory.
// It starts no process for a directory that holds none.
func (j *judge) removeDir(c shell.Command, path string) {
	if !isDir(path) {
		return
	}
	if root := cloneOf(path); root != "" {
		j.unlessSaved(c, path, root, func() (string, error) { return unsaved.InGitDir(j.ctx(), root, path) })
		return
	}
	roots := []string{path}
	for _, repo := range j.repositories(c) {
		roots = append(roots, repo.Root, filepath.Dir(repo.CommonDir))
		for _, linked := range unsaved.LinkedWorktrees(repo.CommonDir) {
			roots = append(roots, linked.Path)
		}
	}
	slices.Sort(roots)
	for _, root := range slices.Compact(roots) {
		if holds(path, root) && git.DirOf(root) != "" {
			j.unlessSaved(c, path, root, func() (string, error) { return unsaved.InCheckout(j.ctx(), root) })
		}
	}
}

// cloneOf returns the root of the clone whose history is at path, in all or in part, or "".
func cloneOf(path string) string {
	root, part, found := strings.Cut(filepath.ToSlash(path)+"/", "/.git/")
	vital := slices.Contains([]string{"", "refs/", "refs/heads/", "logs/", "worktrees/"}, part) ||
		strings.HasPrefix(part, "objects/")
	root = filepath.FromSlash(root)
	if !found || !vital || git.DirOf(root) == "" {
		return ""
	}
	return root
}

// unlessSaved refuses to remove path unless the checkout at root shows that nothing would be lost.
func (j *judge) unlessSaved(c shell.Command, path, root string, question func() (string, error)) {
	if !j.enabled(c, settings.GuardRemoveWork) {
		return
	}
	repo := git.At(root, git.DirOf(root), nil)
	start := j.enclosing(j.Dir)
	isProject := start != nil && start.CommonDir == repo.CommonDir
	if !isProject && j.isScratch(repo) {
		return
	}
	lost, err := question()
	if isProject && lost == "" && j.changed != changesNothing {
		err = errEarlierCommand
	}
	const remedy = "Commit and push the work first. A worktree then goes with `treemark worktree remove PATH`. " +
		leaveToUser
	command := "`rm -r " + plaintext.QuoteIfUnsafe(path) + "`"
	if err != nil {
		j.object(c, settings.GuardRemoveWork,
			fmt.Sprintf("%s may lose work, and that cannot be ruled out: %v.", command, err), remedy)
	} else if lost != "" {
		j.object(c, settings.GuardRemoveWork, fmt.Sprintf("%s would lose %s.", command, lost), remedy)
	}
}

// isScratch reports whether a repository was made to try something: it is temporary, and has no remote.
func (j *judge) isScratch(repo *git.Repo) bool {
	if !sys.Within(os.TempDir(), repo.CommonDir) && !sys.Within("/tmp", repo.CommonDir) {
		return false
	}
	remotes, err := repo.Output(j.ctx(), "remote")
	return err == nil && remotes == ""
}
