// Package commitrules holds the rules that depend on a change or a branch, not
// on a tree, so that no marker ever skips them: secrets and conflict markers on
// added lines, rules for added lines, protected branches, conventional
// subjects and the changelog. The git hooks and the workflow both call it.
//
// A broken rule is returned as an [exit.Refusal].
package commitrules

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/report/exit"
)

const types = "feat, fix, docs, style, refactor, perf, test, build, ci, chore, revert"

// LintSubject judges a commit's subject, or a pull request's title, by the
// Conventional Commits form. What git writes for merges, reverts and fixups passes.
func LintSubject(subject string) error {
	subject = strings.TrimSpace(strings.TrimPrefix(subject, "\uFEFF"))
	problem := subjectProblem(subject)
	if problem == "" || writtenByGit(subject) {
		return nil
	}
	return exit.Refusal(fmt.Sprintf("%.200q is not a conventional subject: %s.\n"+
		"Write \"type: description\" or \"type(scope): description\", such as \"fix(parser): accept empty input\"",
		subject, problem))
}

func subjectProblem(subject string) string {
	kind, rest := subject, ""
	if end := strings.IndexAny(subject, "(!: "); end >= 0 {
		kind, rest = subject[:end], subject[end:]
	}
	if !slices.Contains(strings.Split(types, ", "), kind) {
		return "it must start with one of " + types
	}
	if opened, ok := strings.CutPrefix(rest, "("); ok {
		scope, after, closed := strings.Cut(opened, ")")
		rest = after
		if !closed || strings.TrimSpace(scope) == "" || strings.Contains(scope, "(") {
			return "the scope must be a name in one pair of brackets"
		}
	}
	rest = strings.TrimPrefix(rest, "!")
	switch {
	case rest == ":":
		return "the description is missing"
	case !strings.HasPrefix(rest, ": "):
		return "a colon and a space must follow the type"
	}
	return ""
}

func writtenByGit(subject string) bool {
	startsWith := func(text string, prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
	}
	merged, isMerge := strings.CutPrefix(subject, "Merge ")
	if !isMerge {
		return startsWith(subject, `Revert "`, `Reapply "`, "fixup! ", "squash! ", "amend! ")
	}
	words := strings.Fields(merged)
	return startsWith(merged, "branch ", "branches ", "remote-tracking branch", "tag ", "tags ") ||
		startsWith(merged, "commit ", "commits ", "pull request ") ||
		len(words) == 3 && words[1] == "into" || len(words) == 1 && strings.ContainsAny(merged, "/:") // git pull URL
}

// A Cleanup is how git treats the comments in a commit message.
type Cleanup struct {
	// Mode is git's commit.cleanup.
	Mode string
	// CommentPrefix is core.commentString or core.commentChar.
	CommentPrefix string
	// Edited means that git started an editor on the message.
	Edited bool
}

// Subject returns the first line that git will keep of a commit message, or "".
func (c Cleanup) Subject(message []byte) string {
	lines := strings.Split(plaintext.Decode(message), "\n")
	prefix := cmp.Or(c.CommentPrefix, "#")
	// Git's own instructions hold a line of the prefix alone. They show which one
	// "auto" chose, and that an editor ran even if it was the command ":".
	if prefix == "auto" {
		prefix = "#"
		for _, line := range lines {
			if len(line) == 1 && strings.ContainsAny(line, "#;@!$%^&|:") {
				prefix = line
			}
		}
	}
	edited := c.Edited || slices.Contains(lines, prefix)
	stripsComments := c.Mode == "strip" || edited && cmp.Or(c.Mode, "default") == "default"
	for i, line := range lines {
		comment, isComment := strings.CutPrefix(line, prefix)
		if i == 0 && bytes.HasPrefix(message, []byte("\uFEFF")) {
			isComment = false // To git, the line starts with the byte order mark.
		}
		if isComment && strings.HasPrefix(comment, " ------------------------ >8 ") {
			break // The diff of `git commit --verbose` follows.
		}
		text := strings.TrimSpace(line)
		if text != "" && (!isComment || !stripsComments) {
			return text
		}
	}
	return ""
}
