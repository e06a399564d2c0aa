// Package commitrules holds the rules that depend on a change or a branch, not
// on a tree, so that no marker ever skips them: secrets and conflict markers on
// added lines, rules for added lines, protected branches, conventional
// subjects and the changelog. The git hooks and the workflow both call it.
//
// A broken rule is returned as an [exit.Refusal].
package commitrules

import (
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
	return exit.Refusal(fmt.Sprintf("%.200q is not a conventional subject: %s.\nWrite \"type: description\" or \"type(scope): description\", such as \"fix(parser): accept empty input\"", subject, problem))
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
		if rest = after; !closed || strings.TrimSpace(scope) == "" || strings.Contains(scope, "(") {
			return "the scope must be a name in one pair of brackets"
		}
	}
	switch rest = strings.TrimPrefix(rest, "!"); {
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
	return startsWith(merged, "branch ", "branches ", "remote-tracking branch", "tag ", "tags ", "commit ", "commits ", "pull request ") ||
		len(words) == 3 && words[1] == "into" || len(words) == 1 && strings.ContainsAny(merged, "/:") // git pull URL
}

// Subject returns the first line of a commit message that is neither blank nor
// a comment, or "".
func Subject(message []byte, commentPrefix string) string {
	for line := range strings.Lines(plaintext.Decode(message)) {
		comment, isComment := strings.CutPrefix(line, commentPrefix)
		if isComment && strings.HasPrefix(comment, " ------------------------ >8 ") {
			break // The diff of `git commit --verbose` follows.
		}
		if line = strings.TrimSpace(line); line != "" && !isComment {
			return line
		}
	}
	return ""
}
