package review

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/git"
)

// A Plan is the file that a branch works from.
type Plan struct {
	Path string // "" if there is none
	// Subjects lists the commits that it calls for, and Missing those that the branch lacks.
	Subjects, Missing []string
}

// Plan reads the plan at a path of the tip. Given none, it takes the one with
// subjects that the branch changed last, or else .plans/BRANCH.md.
func (b *Branch) Plan(ctx context.Context, file, branch string) (Plan, error) {
	candidates := []string{path.Clean(file)}
	if file == "" {
		candidates = b.plansChanged()
		if branch != "" {
			candidates = append(candidates, plansDir+branch+".md", plansDir+path.Base(branch)+".md")
		}
	}
	var names []string
	for _, candidate := range candidates {
		names = append(names, b.Tip.Tree+":"+strings.ReplaceAll(candidate, "\n", ""))
	}
	var plan Plan
	err := b.Engine.Repo.ReadObjects(ctx, names, func(i int, content []byte) error {
		if subjects := subjectsIn(string(content)); plan.Path == "" && len(subjects) > 0 {
			plan = Plan{Path: candidates[i], Subjects: subjects}
		}
		return nil
	})
	if err == nil && file != "" && plan.Path == "" {
		err = fmt.Errorf("commit %s has no file %q with Subject: lines: give a committed plan's path from the root",
			git.Short(b.Tip.ID), file)
	}
	// Each commit answers for one line of the plan.
	unused := slices.Clone(b.Commits)
	for _, subject := range plan.Subjects {
		if i := slices.IndexFunc(unused, func(c *Commit) bool { return c.Subject == subject }); i >= 0 {
			unused = slices.Delete(unused, i, i+1)
		} else {
			plan.Missing = append(plan.Missing, subject)
		}
	}
	return plan, err
}

func (b *Branch) plansChanged() (files []string) {
	for _, commit := range b.Commits {
		for _, change := range commit.Changes {
			if strings.HasPrefix(change.Path, plansDir) {
				addOnce(&files, change.Path)
			}
		}
	}
	return files
}

// subjectsIn reads the Subject: lines, which may be items of a list and set in bold or as code.
func subjectsIn(plan string) (subjects []string) {
	const decoration = "-+*_`#.)[]xX0123456789 \t"
	for _, line := range filledLines(plan) {
		name, subject, found := strings.Cut(line, ":")
		if !found || !strings.EqualFold(strings.Trim(name, decoration), "subject") {
			continue
		}
		// Emphasis that opens before the word closes after the colon or at the end of the line.
		lead := name[:len(name)-len(strings.TrimLeft(name, decoration))]
		opened := lead[len(strings.TrimRight(lead, "*_`")):]
		if rest, closed := strings.CutPrefix(subject, opened); closed {
			subject = rest
		} else if !strings.HasSuffix(name, opened) {
			subject = strings.TrimSuffix(subject, opened)
		}
		subject = strings.TrimSpace(subject)
		if inner := strings.Trim(subject, "`"); subject == "`"+inner+"`" && !strings.Contains(inner, "`") {
			subject = inner
		}
		if subject != "" {
			subjects = append(subjects, subject)
		}
	}
	return subjects
}
