package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/engine"
)

// SurelyOff reports that [Open] would find no reviewer for a push. It mostly needs no
// git process, since it keeps the answer for each commit. Most repositories have none.
func SurelyOff(ctx context.Context, e *engine.Engine, remote string, publications []Publication) bool {
	saved, err := os.ReadFile(filepath.Join(e.Repo.Root, config.FileName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) || mayNameReviewers(string(saved)) {
		return false
	}
	commits, isSure := e.Repo.PeekRefs(trunkCandidates(remote))
	if !isSure {
		return false
	}
	for _, published := range publications {
		markers := e.Markers().Markers(published.Commit.Tree)
		if len(markers) == 0 || mayNameReviewers(markers[0].Config) {
			return false
		}
		commits = slices.DeleteFunc(commits, func(id string) bool { return id == published.Commit.ID })
	}
	return !slices.ContainsFunc(commits, func(id string) bool { return !lacksReviewers(ctx, e, id) })
}

func lacksReviewers(ctx context.Context, e *engine.Engine, commit string) bool {
	key := "no reviewer is named in " + commit
	if _, known := e.Cache.Memo(key); known {
		return true
	}
	text, err := e.Repo.ReadPath(ctx, commit, config.FileName)
	if err != nil || mayNameReviewers(text) {
		return false
	}
	e.Cache.SetMemo(key, nil)
	return true
}

// mayNameReviewers allows for the escapes that a key in quotes may have, and for UTF-16.
func mayNameReviewers(text string) bool {
	isThere := func(sign string) bool { return strings.Contains(text, sign) }
	return slices.ContainsFunc([]string{"reviewers", `\u00`, `\U00`, `\x`, "\x00"}, isThere)
}

// addCommitted mostly takes one git process, since it asks at once
// for each name that the default branch could have.
func (r *Reviews) addCommitted(ctx context.Context, remote string, commits []string) error {
	commits = slices.DeleteFunc(slices.Clone(commits), func(commit string) bool {
		return strings.ContainsAny(commit, ":\n")
	})
	trunks := trunkCandidates(remote)
	var names []string
	for _, revision := range slices.Concat(commits, trunks) {
		names = append(names, revision, revision+":"+config.FileName)
	}
	objects := map[string]string{}
	err := r.Engine.Repo.ReadObjects(ctx, names, func(i int, content []byte) error {
		objects[names[i]] = string(content)
		return nil
	})
	if err != nil {
		return err
	}
	fileOf := func(revision string) string { return objects[revision+":"+config.FileName] }
	trunk := firstTrunk(trunks, objects)
	commits = slices.DeleteFunc(commits, func(commit string) bool {
		return !mayNameReviewers(fileOf(commit)) || trunk != "" && fileOf(commit) == fileOf(trunk)
	})
	if trunk != "" {
		// An old tag must not bring back a reviewer that the default branch has since dropped.
		if commits, err = r.beyond(ctx, trunk, commits); err != nil {
			return err
		}
		commits = append(commits, trunk)
	}
	for _, revision := range commits {
		// A sound file that names reviewers may be the correction of a faulty one.
		if err := r.addReviewers(fileOf(revision), revision); err != nil && r.Config == nil {
			return fmt.Errorf("in %s: %w", revision, err)
		}
	}
	return nil
}

// trunkCandidates lists the refs that could be the default branch, the likeliest first.
func trunkCandidates(remote string) (refs []string) {
	if remote != "" && !strings.ContainsAny(remote, ":\n") { // It may be a URL.
		refs = usualBranches("refs/remotes/"+remote+"/", "HEAD")
	}
	return slices.Concat(refs, usualBranches("refs/remotes/origin/", "HEAD"), usualBranches("refs/heads/"))
}

func usualBranches(prefix string, first ...string) (refs []string) {
	for _, name := range append(first, "main", "master", "trunk") {
		refs = append(refs, prefix+name)
	}
	return refs
}

// firstTrunk returns the first default branch, of a remote or of this clone, that has a treemark.toml, or "".
// Only one name counts for each, so a master that was left behind does not stand in for main.
func firstTrunk(candidates []string, objects map[string]string) string {
	settled := map[string]bool{}
	for _, ref := range candidates {
		if _, exists := objects[ref]; !exists || settled[path.Dir(ref)] {
			continue
		}
		settled[path.Dir(ref)] = true
		if _, configured := objects[ref+":"+config.FileName]; configured {
			return ref
		}
	}
	return ""
}

// beyond returns those of the revisions that trunk lacks, if that is a remote's.
func (r *Reviews) beyond(ctx context.Context, trunk string, revisions []string) ([]string, error) {
	if len(revisions) == 0 || !strings.HasPrefix(trunk, "refs/remotes/") {
		return revisions, nil
	}
	commits, err := r.Engine.Repo.Commits(ctx, revisions...)
	if err != nil {
		return nil, err
	}
	idOf := map[string]string{}
	for i, commit := range commits {
		idOf[revisions[i]] = cmp.Or(commit.ID, trunk)
	}
	unpublished, err := r.Engine.Repo.CommitsNotIn(ctx, trunk, slices.Collect(maps.Values(idOf)))
	return slices.DeleteFunc(revisions, func(revision string) bool {
		return !slices.Contains(unpublished, idOf[revision])
	}), err
}
