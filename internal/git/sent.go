package git

import (
	"context"
	"io"
	"strings"
)

// SentLines visits what is added by each commit that tips reach and a remote is
// not known to have: by its remote-tracking refs, or by the commits in has. A
// merge adds only the lines that none of its parents had.
func (r *Repo) SentLines(ctx context.Context, tips, has []string, remote string, visit func(*PatchLine)) error {
	var revisions strings.Builder
	revisions.WriteString(Terminate(tips, "\n"))
	for _, id := range has {
		revisions.WriteString("^" + id + "\n")
	}
	// One process, where rev-list and diff-tree would be two. Each setting that changes what log prints is overridden.
	args := patchFormat("log", "--root", "-c", "--format=%H", "--encoding=UTF-8", "--submodule=short", "--no-relative", "--no-show-signature",
		"--no-notes", "--no-mailmap", "--no-decorate", "--ignore-missing", "--stdin") // The remote may have commits that we lack.
	if remote != "" {
		args = append(args, "--not", "--remotes="+remote+"/*")
	}
	withheld := func(merge, path string) error { return r.mergeLines(ctx, merge, path, visit) }
	return r.Stream(ctx, strings.NewReader(revisions.String()), func(patch io.Reader) error { return parsePatch(patch, visit, withheld) }, args...)
}

// mergeLines visits what a merge adds to one file, by comparing it with each parent in turn.
func (r *Repo) mergeLines(ctx context.Context, merge, path string, visit func(*PatchLine)) error {
	out, err := r.Output(ctx, "rev-parse", merge+"^@")
	parents := SplitLines(out)
	newTo := map[int]int{} // by line, how many parents lack it
	for i := 0; i < len(parents) && err == nil; i++ {
		err = r.patchLines(ctx, func(line *PatchLine) {
			if line.Added {
				newTo[line.Number]++
			}
			if i == len(parents)-1 {
				line.Commit, line.Added = merge, newTo[line.Number] == len(parents)
				visit(line)
			}
		}, patchFormat("diff-tree", "-r", parents[i], merge, "--", ":(literal)"+path))
	}
	return err
}

// RemoteNamed returns the name of the remote that has a URL, or "".
func (r *Repo) RemoteNamed(ctx context.Context, url string) (string, error) {
	settings, err := r.Settings(ctx)
	return settings.remoteNamed(url), err
}
