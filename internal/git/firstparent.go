package git

import (
	"context"
	"fmt"
	"strings"
)

// A Step is a commit with what it changes against its first parent.
type Step struct {
	Commit
	Parents []string
	Subject string
	Changes []Change
}

// FirstParents returns the commits on a tip's own line that base lacks, newest
// first. A merge stands for all that it brings in. An empty base lacks everything.
func (r *Repo) FirstParents(ctx context.Context, tip, base string) ([]Step, error) {
	args := []string{"rev-list", "--first-parent", "--no-commit-header", "--encoding=UTF-8", "--format=%H %T %P%x00%s", tip}
	if base != "" {
		args = append(args, "^"+base)
	}
	out, err := r.Output(ctx, append(args, "--")...)
	if err != nil || out == "" {
		return nil, err
	}
	var steps []Step
	var pairs []string
	for _, line := range SplitLines(out) {
		head, subject, _ := strings.Cut(line, "\x00")
		ids := strings.Fields(head)
		if len(ids) < 2 {
			return nil, fmt.Errorf("git rev-list printed %q, which is not a commit", line)
		}
		steps = append(steps, Step{Commit: Commit{ID: ids[0], Tree: ids[1]}, Parents: ids[2:], Subject: subject})
		pairs = append(pairs, ids[0]+" "+strings.Join(ids[2:min(len(ids), 3)], ""))
	}
	out, err = r.OutputWithStdin(ctx, Terminate(pairs, "\n"),
		"diff-tree", "--stdin", "--always", "--root", "-r", "-z", "--name-status", "--no-renames", "--ignore-submodules=none")
	if err != nil {
		return nil, err
	}
	fields := SplitNUL(out)
	for i := range steps {
		if len(fields) == 0 || fields[0] != steps[i].ID {
			return nil, fmt.Errorf("git diff-tree left out commit %s", Short(steps[i].ID))
		}
		for fields = fields[1:]; len(fields) > 1 && len(fields[0]) == 1; fields = fields[2:] {
			steps[i].Changes = append(steps[i].Changes, Change{Path: fields[1], Status: fields[0][0]})
		}
	}
	return steps, nil
}

// Reflog returns the commits that a ref has pointed to, newest first.
func (r *Repo) Reflog(ctx context.Context, ref string) ([]string, error) {
	out, err := r.Output(ctx, "rev-list", "--walk-reflogs", ref, "--")
	return SplitLines(out), err
}

// BranchReflogs returns the [Repo.Reflog] of each local branch that has one, by its short name.
func (r *Repo) BranchReflogs(ctx context.Context) (map[string][]string, error) {
	out, err := r.Output(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gD", "--branches", "--")
	reflogs := map[string][]string{}
	for _, line := range SplitLines(out) {
		id, selector, _ := strings.Cut(line, " ")
		branch, _, _ := strings.Cut(strings.TrimPrefix(selector, "refs/heads/"), "@{")
		reflogs[branch] = append(reflogs[branch], id)
	}
	return reflogs, err
}
