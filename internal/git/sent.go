package git

import (
	"context"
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
	args := patchFormat("log", "--root", "-c", "--format=%H", "--encoding=UTF-8", "--submodule=short",
		"--no-relative", "--no-show-signature", "--no-notes", "--no-mailmap", "--no-decorate",
		"--ignore-missing", "--stdin") // The remote may have commits that we lack.
	if remote != "" {
		args = append(args, "--not", "--remotes="+remote+"/*")
	}
	return r.patchLines(ctx, strings.NewReader(revisions.String()), visit, args)
}

// RemoteNamed returns the name of the remote that has a URL, or "".
func (r *Repo) RemoteNamed(ctx context.Context, url string) (string, error) {
	settings, err := r.Settings(ctx)
	return settings.remoteNamed(url), err
}
