package guard

import (
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/shell"
)

// An effect is what a command may change. What the repository says now does not
// hold for a command that comes after one with an effect on it.
type effect int

const (
	changesFiles   effect = 1 << iota // the working tree or the index
	changesHead                       // which commit is checked out
	changesBranch                     // which branch is checked out
	changesRefs                       // branches, tags or the stash
	changesRemotes                    // remote-tracking refs

	changesNothing  effect = 0
	changesAnything        = changesFiles | changesHead | changesBranch | changesRefs | changesRemotes
)

// effectOf lists what is harmless, and expects anything of the rest.
func effectOf(c shell.Command) effect {
	switch c.Program() {
	case "", ":", "true", "false", "test", "[", "echo", "printf", "pwd", "ls", "cat", "head", "tail", "wc", "grep",
		"egrep", "rg", "cut", "tr", "diff", "cmp", "stat", "file", "which", "type", "date", "sleep", "basename",
		"dirname", "realpath", "readlink", "jq", "du", "df", "whoami", "uname", "printenv", "yes", "return", "break",
		"continue", "wait":
		return changesNothing
	case "touch", "mkdir", "tee", "sed", "sort", "uniq", "gofmt", "chmod", "awk", "find":
		return changesFiles
	case "treemark":
		if len(c.Args) > 1 && slices.Contains([]string{"verify", "ci", "status", "classify", "review", "test", "log"},
			c.Args[1]) {
			return changesFiles // the outputs of checks
		}
	}
	return changesAnything
}

// effect is what a git command may change.
func (g *gitCall) effect() effect {
	flag := func(names ...string) bool {
		return slices.ContainsFunc(g.args, func(arg string) bool { return slices.Contains(names, arg) })
	}
	switch g.name {
	case "status", "log", "diff", "show", "rev-parse", "rev-list", "ls-files", "ls-tree", "ls-remote", "cat-file",
		"blame", "grep", "describe", "shortlog", "merge-base", "for-each-ref", "show-ref", "name-rev", "cherry",
		"check-ignore", "version", "help":
		if !slices.ContainsFunc(g.args, func(arg string) bool { return strings.HasPrefix(arg, "--output") }) {
			return changesNothing
		}
		return changesFiles
	case "add", "rm", "mv", "apply", "restore", "clean":
		return changesFiles
	case "push":
		return changesRemotes
	case "fetch":
		if flag("--tags", "-t", "--prune-tags", "-P") || strings.Contains(strings.Join(g.args, " "), ":") {
			return changesRemotes | changesRefs
		}
		return changesRemotes
	case "tag":
		return changesRefs
	case "branch":
		if o := gitSyntax(branchOptions).Parse(g.args); o.Has("list") || len(o.Operands) == 0 {
			return changesNothing
		} else if o.Has("delete", "D") {
			return changesRefs
		}
	case "checkout", "switch":
		if o := gitSyntax(checkoutOptions).Parse(g.args); !o.Has("B", "force-create") {
			return changesFiles | changesHead | changesBranch
		}
	case "commit", "merge", "pull", "cherry-pick", "revert", "am", "reset", "init":
		return changesAnything &^ changesBranch
	case "stash", "worktree", "remote":
		if len(g.args) > 0 && slices.Contains([]string{"list", "show", "-v"}, g.args[0]) {
			return changesNothing
		}
	case "config":
		if flag("--get", "--list", "-l") {
			return changesNothing
		}
	}
	return changesAnything
}
