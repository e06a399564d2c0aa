package guard

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/agent/unsaved"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/shell"
)

const (
	checkoutOptions = "force|f discard-changes patch|p merge|m ours|2 theirs|3 help|h b= B= create|c= " +
		"force-create|C= orphan= conflict= pathspec-from-file= track|t? detach|d recurse-submodules?"
	stashFirst = "Commit the work first, or set it aside with `git stash push --include-untracked`."
)

// An overwrite is a command that replaces files.
type overwrite struct {
	source    string   // a revision, or "" for the index
	pathspecs []string // none means the whole tree
	index     bool     // the index is replaced too
	// movesHead means that HEAD goes to the source, and movesBranch that its branch goes with it.
	movesHead, movesBranch bool
	// mayBeBranch means that what is taken for a path may be a branch after all.
	mayBeBranch bool
	// removes means that the files are deleted, so one that is gone already loses nothing.
	removes bool
}

func (g *gitCall) refuseOverwrite(rule settings.GuardRule, what string, o overwrite) {
	matters, remedy := changesFiles|changesHead, stashFirst
	if o.source != "" && o.source != "HEAD" {
		matters = changesAnything
	}
	if o.movesBranch && o.source != "HEAD" {
		remedy += " To keep commits, name them first: `git branch backup`."
	}
	if o.mayBeBranch {
		remedy += " To go to a branch or a commit, use `git switch` or `git switch --detach`."
	}
	g.unlessHarmless(rule, what, matters, remedy, func(repo *git.Repo) (string, error) {
		if !shell.Known(o.source) {
			return "", errUnknownArgument
		}
		var (
			group            errgroup.Group
			edits, elsewhere string
		)
		group.Go(func() (err error) {
			edits, err = g.editsLost(repo, o)
			return err
		})
		group.Go(func() (err error) {
			elsewhere, err = g.lostToSource(repo, o)
			return err
		})
		err := group.Wait()
		return both(edits, elsewhere), err
	})
}

// widen returns pathspecs that cover at least what the shell could make of the arguments.
func widen(arguments []string) (pathspecs []string) {
	for _, argument := range arguments {
		if !shell.Known(argument) {
			return nil
		}
		pathspecs = append(pathspecs, argument)
		if strings.ContainsAny(argument, "*?[") && argument[0] != ':' {
			pathspecs = append(pathspecs, strings.TrimSuffix(argument, "/")+"/*")
		}
	}
	return pathspecs
}

// pathspecDir is where git reads pathspecs from. Outside the working tree, that is its root.
func (g *gitCall) pathspecDir(repo *git.Repo) string {
	dir := physical(g.command.Dir, ".")
	if !holds(repo.Root, dir) {
		return repo.Root
	}
	return dir
}

func (g *gitCall) editsLost(repo *git.Repo, o overwrite) (string, error) {
	dir := g.pathspecDir(repo)
	edits, err := unsaved.Edits(g.ctx(), repo, dir, widen(o.pathspecs))
	var resolved []string
	var recorded bool
	if !o.movesHead && slices.ContainsFunc(edits, func(e unsaved.Edit) bool { return e.Conflicted }) {
		resolved, recorded = unsaved.SinceConflict(g.ctx(), repo)
	}
	var paths []string
	for _, edit := range edits {
		// Naming a file or a directory that is gone only brings it back.
		bringsBack := func(pathspec string) bool {
			named := shell.Join(dir, pathspec)
			_, absent := os.Lstat(named)
			return holds(named, filepath.Join(repo.Root, edit.Path)) && os.IsNotExist(absent)
		}
		switch {
		case edit.Missing && o.removes:
		case edit.Missing && slices.ContainsFunc(o.pathspecs, bringsBack):
		case edit.Conflicted && recorded && !slices.Contains(resolved, edit.Path): // It holds only what the merge wrote.
		case edit.Unstaged, edit.Staged && o.index:
			paths = append(paths, edit.Path)
		}
	}
	return describe("the uncommitted changes to", paths), err
}

// lostToSource finds the untracked files and the commits that going to another commit would lose.
func (g *gitCall) lostToSource(repo *git.Repo, o overwrite) (string, error) {
	if o.source == "" || o.source == "HEAD" && o.index {
		return "", nil
	}
	target, err := g.commitOf(repo, o.source)
	if err == nil && target == "" && !o.movesBranch {
		target, err = g.guessRemoteBranch(repo, o.source)
	}
	if err != nil {
		return "", err
	}
	if target == "" {
		return "", fmt.Errorf("%q is not a commit here", o.source)
	}
	untracked, err := unsaved.InTheWay(g.ctx(), repo, g.pathspecDir(repo), target, widen(o.pathspecs))
	if err != nil || !o.movesHead {
		return describe("the untracked", untracked), err
	}
	branch, err := repo.HeadBranch(g.ctx())
	if err != nil || branch != "" && !o.movesBranch {
		return describe("the untracked", untracked), err
	}
	move := unsaved.Move{Tip: "HEAD", To: target}
	if branch != "" {
		move.Branches = []string{branch}
	}
	commits, err := unsaved.Stranded(g.ctx(), repo, move)
	return both(describe("the untracked", untracked), describe(onlyHere, commits)), err
}

const onlyHere = "commits that are on no other branch:"

// guessRemoteBranch returns the commit of the one remote branch that checkout would take a name for.
func (g *gitCall) guessRemoteBranch(repo *git.Repo, name string) (string, error) {
	refs, err := repo.RefNames(g.ctx(), "refs/remotes/*/"+name)
	if err != nil || len(refs) != 1 {
		return "", err
	}
	return g.commitOf(repo, refs[0])
}

func (g *gitCall) reset() {
	o := gitSyntax("hard help|h pathspec-from-file=").Parse(g.args)
	if o.Has("hard") && !o.Has("help") {
		source := append(o.Operands, "HEAD")[0]
		g.refuseOverwrite(settings.GuardResetHard, "reset --hard",
			overwrite{source: source, index: true, movesHead: true, movesBranch: true})
	}
}

func (g *gitCall) restore() {
	o := gitSyntax("worktree|W staged|S source|s= patch|p help|h conflict= pathspec-from-file=").Parse(g.args)
	if o.Has("help") || o.Has("staged") && !o.Has("worktree") ||
		len(o.Operands) == 0 && !o.Has("patch", "pathspec-from-file") {
		return
	}
	restored := overwrite{source: o.Value("source"), pathspecs: o.Operands, index: o.Has("staged")}
	if restored.index {
		restored.source = cmp.Or(restored.source, "HEAD")
	}
	g.refuseOverwrite(settings.GuardDiscardEdits, "restore", restored)
}

func (g *gitCall) checkout() {
	o := gitSyntax(checkoutOptions).Parse(g.args)
	if o.Has("help") {
		return
	}
	first := append(slices.Clip(o.Operands), "HEAD")[0]
	if name := o.Value("B") + o.Value("force-create"); name != "" {
		g.refuseBranchReset(g.name, name, first)
	}
	source, pathspecs := "", o.Operands
	switch {
	case g.name == "switch", o.Has("b", "B", "orphan", "detach", "track"):
		source, pathspecs = first, nil
	case o.Dashes < 0 && o.Has("force") && !shell.Known(first): // As a branch, it would take the index too.
		source, pathspecs = first, nil
	case o.Dashes > 0:
		source, pathspecs = first, o.Operands[o.Dashes:]
	case o.Dashes < 0 && len(o.Operands) > 0 && g.isRevision(first, len(o.Operands) == 1):
		source, pathspecs = first, o.Operands[1:]
	}
	if len(pathspecs) > 0 || o.Has("patch", "pathspec-from-file") {
		inDoubt := o.Dashes < 0 && len(o.Operands) == 1 && !shell.Known(first+g.command.Dir)
		g.refuseOverwrite(settings.GuardDiscardEdits, "checkout",
			overwrite{source: source, pathspecs: pathspecs, index: source != "", mayBeBranch: inDoubt})
	} else if o.Has("force", "discard-changes") {
		g.refuseOverwrite(settings.GuardDiscardEdits, g.name+" --force",
			overwrite{source: cmp.Or(source, "HEAD"), index: true, movesHead: true})
	}
}

// isRevision reports whether checkout would take its first operand for a revision, not for a path.
func (g *gitCall) isRevision(name string, alone bool) bool {
	switch {
	case name == "-", name == "HEAD":
		return true
	case !shell.Known(name):
		return !alone // Either way, the command is then judged by all that it could overwrite.
	case name[:min(len(name), 1)] == ".", strings.ContainsAny(name, "*?["):
		return false
	}
	repo, err := g.open()
	if errors.Is(err, fs.ErrNotExist) {
		return true // The line has yet to clone it, so it holds no work.
	}
	if err != nil {
		repo = git.Enclosing(g.Dir)
	}
	if repo == nil {
		return false
	}
	if id, _ := g.commitOf(repo, name); id != "" || err != nil {
		return id != ""
	}
	// It may be a remote's branch, or one that the line has yet to fetch or make.
	tracked, err := repo.From(g.pathspecDir(repo)).Output(g.ctx(), "ls-files", "--", name)
	return err == nil && tracked == "" && alone
}

func (g *gitCall) clean() {
	o := gitSyntax("force|f interactive|i dry-run|n exclude|e= help|h quiet|q").Parse(g.args)
	if o.Has("dry-run", "help") {
		return
	}
	if !o.Has("force", "interactive") {
		settings, err := g.settings()
		if value := strings.ToLower(settings.Get("clean.requireforce")); err == nil && (value == "" || value == "true") {
			return // Git refuses.
		}
	}
	args := []string{"clean", "--dry-run"}
	for _, flag := range []string{"d", "x", "X"} {
		if o.Has(flag) {
			args = append(args, "-"+flag)
		}
	}
	for range o.Values("force") { // Twice takes nested repositories too.
		args = append(args, "--force")
	}
	for _, pattern := range o.Values("exclude") {
		args = append(args, "--exclude="+pattern)
	}
	remedy := "Delete the files that you made by name, or set them aside with `git stash push --include-untracked`."
	g.unlessHarmless(settings.GuardClean, "clean", changesFiles|changesHead, remedy, func(repo *git.Repo) (string, error) {
		if !shell.Known(strings.Join(g.args, "")) {
			return "", errUnknownArgument
		}
		out, err := repo.From(g.pathspecDir(repo)).Output(g.ctx(),
			slices.Concat([]string{"-c", "core.quotePath=false"}, args, []string{"--"}, widen(o.Operands))...)
		var paths []string
		for _, line := range git.SplitLines(out) {
			if path, ok := strings.CutPrefix(line, "Would remove "); ok {
				paths = append(paths, path)
			}
		}
		return describe("the untracked", paths), err
	})
}
