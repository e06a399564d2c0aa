package git

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/treemark/treemark/filetree"
)

// A Change is one path that differs between two trees. A rename is two changes.
type Change struct {
	Path   string
	Status byte // 'A'dded, 'D'eleted, 'M'odified, or 'T' for another type
}

// Diff lists what differs between two trees or commits.
func (r *Repo) Diff(ctx context.Context, from, to string) ([]Change, error) {
	out, err := r.Output(ctx,
		"diff-tree", "-r", "-z", "--name-status", "--no-renames", "--ignore-submodules=none", from, to, "--")
	if err != nil {
		return nil, err
	}
	return parseChanges(out)
}

func parseChanges(out string) ([]Change, error) {
	fields := SplitNUL(out)
	changes := make([]Change, 0, len(fields)/2)
	for ; len(fields) > 0; fields = fields[2:] {
		if len(fields) < 2 || len(fields[0]) != 1 {
			return nil, fmt.Errorf("git diff-tree printed %q, which is not a change", fields[0])
		}
		changes = append(changes, Change{Path: fields[1], Status: fields[0][0]})
	}
	return changes, nil
}

// MergeBase returns the best common ancestor of two commits, or "".
func (r *Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	base, err := r.Line(ctx, "merge-base", "--end-of-options", a, b)
	if Exited(err, 1) {
		return "", nil
	}
	return base, err
}

// CommitsNotIn returns the commits that tips reach and base does not.
func (r *Repo) CommitsNotIn(ctx context.Context, base string, tips []string) ([]string, error) {
	out, err := r.OutputWithStdin(ctx, "^"+base+"\n"+Terminate(tips, "\n"), "rev-list", "--stdin")
	return SplitLines(out), err
}

// DefaultBranch returns the remote-tracking ref of a remote's default branch,
// or "" if this clone does not know it. The remote may be given by its URL,
// and "" means origin or else the only remote.
func (r *Repo) DefaultBranch(ctx context.Context, remote string) (string, error) {
	settings, err := r.Settings(ctx)
	if err != nil {
		return "", err
	}
	name := settings.remoteNamed(remote)
	if name == "" {
		return "", nil
	}
	prefix := "refs/remotes/" + name + "/"
	out, err := r.Output(ctx, "for-each-ref", "--format=%(refname) %(symref)",
		prefix+"HEAD", prefix+"main", prefix+"master", prefix+"trunk")
	if err != nil {
		return "", err
	}
	// Only `git clone` records the remote's HEAD. The refs come sorted, so it
	// is first when it is there, and the usual names follow.
	for _, line := range SplitLines(out) {
		ref, target, _ := strings.Cut(line, " ")
		if target != "" {
			return target, nil
		}
		if !strings.Contains(ref[len(prefix):], "/") { // not main/something
			return ref, nil
		}
	}
	return "", nil
}

func (s Settings) remoteNamed(remote string) string {
	names := s.Remotes()
	if remote == "" {
		if len(names) == 1 {
			return names[0]
		}
		remote = "origin"
	}
	for _, name := range names {
		if remote == name || remote == s.Get("remote."+name+".url") || remote == s.Get("remote."+name+".pushurl") {
			return name
		}
	}
	return ""
}

// An Edit is a regular file that one tree has and another had differently.
// Before is empty for a new file.
type Edit struct{ Before, After filetree.Entry }

// Edits lists the files that are new, changed or renamed in to.
func (r *Repo) Edits(ctx context.Context, from, to string) (edits []Edit, err error) {
	out, err := r.Output(ctx, "diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--find-renames", from, to, "--")
	if err != nil {
		return nil, err
	}
	for fields := SplitNUL(out); len(fields) > 0; {
		head := strings.Fields(strings.TrimPrefix(fields[0], ":")) // two modes, two ids and a status
		paths := 1
		if len(head) == 5 && head[4][0] == 'R' {
			paths = 2
		}
		if len(head) != 5 || len(fields) <= paths {
			return nil, errors.New("git diff-tree printed something that is not a change")
		}
		edit := Edit{After: filetree.Entry{Path: fields[paths], Mode: filetree.Mode(head[1]), ID: head[3]}}
		if filetree.Mode(head[0]).Regular() {
			edit.Before = filetree.Entry{Path: fields[1], Mode: filetree.Mode(head[0]), ID: head[2]}
		}
		if fields = fields[paths+1:]; edit.After.Mode.Regular() {
			edits = append(edits, edit)
		}
	}
	return edits, nil
}

// HeadOrEmpty returns HEAD's id, or before the first commit the empty tree's.
func (r *Repo) HeadOrEmpty(ctx context.Context) (string, error) {
	commits, err := r.Commits(ctx, "HEAD")
	if err != nil {
		return "", err
	}
	if commits[0].ID != "" {
		return commits[0].ID, nil
	}
	return r.Line(ctx, "hash-object", "-t", "tree", "--stdin")
}
