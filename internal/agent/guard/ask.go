package guard

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/shell"
)

var (
	errUnknownTree = errors.New("the line does not show which repository it runs in " +
		"(name it with `git -C /its/full/path`)")
	errEarlierCommand  = errors.New("an earlier command on the line may change the repository (run this one on its own)")
	errUnknownArgument = errors.New("one of its arguments is only known when it runs (write it out)")
)

// open returns the repository that the command would work on.
func (g *gitCall) open() (*git.Repo, error) {
	place := func(option, variable string) string {
		if g.global.Has(option) {
			return g.global.Value(option)
		}
		return g.command.Env[variable]
	}
	dir, gitDir, workTree := g.command.Dir, place("git-dir", "GIT_DIR"), place("work-tree", "GIT_WORK_TREE")
	if !shell.Known(dir + gitDir + workTree) {
		return nil, errUnknownTree
	}
	if gitDir != "" {
		return git.At(physical(dir, workTree), physical(dir, gitDir), nil), nil
	}
	repo, err := git.Open(g.ctx(), dir)
	if err == nil && workTree != "" {
		repo = git.At(physical(dir, workTree), repo.GitDir, nil)
	}
	return repo, err
}

// ask returns the repository if what it says now will still hold, of the things
// that matter, when the command runs.
func (g *gitCall) ask(matters effect) (*git.Repo, error) {
	if g.changed&matters != 0 {
		return nil, errEarlierCommand
	}
	// The line's settings can start programs, so the guard's own queries never take them.
	for _, setting := range g.overrides {
		if !leavesFilesAlone(setting.Key) {
			return nil, fmt.Errorf("the line sets %s (leave that out)", setting.Key)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(g.command.Env)) {
		redirects := []string{"GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_CONFIG_GLOBAL", "HOME", "XDG_CONFIG_HOME"}
		if strings.HasSuffix(name, "_PATHSPECS") || slices.Contains(redirects, name) {
			return nil, fmt.Errorf("the line sets %s (leave that out)", name)
		}
	}
	if g.global.Has("icase-pathspecs", "glob-pathspecs", "literal-pathspecs") {
		return nil, errors.New("the line changes how git reads paths (leave that option out)")
	}
	return g.open()
}

// leavesFilesAlone reports whether a setting has no bearing on what a command would overwrite.
func leavesFilesAlone(key string) bool {
	section, _, _ := strings.Cut(key, ".")
	sections := []string{"color", "advice", "user", "alias", "pager", "commit", "push", "remote", "http", "credential", "gc"}
	keys := []string{"core.pager", "core.editor", "core.quotepath", "core.hookspath", "core.sshcommand",
		"clean.requireforce"}
	return slices.Contains(sections, section) || slices.Contains(keys, key)
}

// A question asks a repository what a command would lose. The answer is "" for nothing.
type question = func(*git.Repo) (lost string, err error)

// unlessHarmless refuses a command unless the repository shows that it loses nothing.
func (g *gitCall) unlessHarmless(rule settings.GuardRule, what string, matters effect, remedy string, wouldLose question) {
	if !g.enabled(g.command, rule) {
		return
	}
	var lost string
	repo, err := g.ask(matters)
	if err == nil {
		lost, err = wouldLose(repo)
	}
	if err != nil {
		g.refuse(rule, fmt.Sprintf("`git %s` may lose work, and that cannot be ruled out: %v.", what, err), remedy)
	} else if lost != "" {
		g.refuse(rule, fmt.Sprintf("`git %s` would lose %s.", what, lost), remedy)
	}
}

// describe names some lost things, or returns "" if there are none.
func describe(kind string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return kind + " " + plaintext.List(items)
}

func both(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", and ")
}

// commitOf returns the id of the commit that an argument names, or "".
func (g *gitCall) commitOf(repo *git.Repo, name string) (string, error) {
	if !shell.Known(name) {
		return "", errUnknownArgument
	}
	if name == "-" {
		name = "@{-1}"
	}
	ids, err := repo.Resolve(g.ctx(), name+"^{commit}")
	if err != nil {
		return "", err
	}
	return ids[0], nil
}
