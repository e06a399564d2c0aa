// Package review keeps reviewers' verdicts on commits, runs the reviewers that
// are commands, and says whether a commit may be pushed. It calls no model itself.
//
// A reviewer is shown all that has changed since it last approved a commit of
// the branch. So its approval of the newest commit that concerns it covers the
// ones before, and that approval is what a push needs.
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

	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/engine"
)

// Reviews is the reviews of a repository.
type Reviews struct {
	Engine *engine.Engine
	Config *settings.Config
	dir    string
	// sources has the revision that each reviewer was found in, or "" for the saved file.
	sources map[string]string
}

// ErrOff means that no configuration that counts names a reviewer.
var ErrOff = errors.New("treemark.toml names no reviewer: add a [reviewers.NAME] table, " +
	"or run `treemark init --agents --review`")

// Open finds the reviewers: those of treemark.toml as it is saved, so that one
// added later applies to earlier commits too, then those of the given commits
// and of the default branch, so that no checkout can switch them off.
func Open(ctx context.Context, e *engine.Engine, remote string, commits ...string) (*Reviews, error) {
	saved, err := os.ReadFile(filepath.Join(e.Repo.Root, config.FileName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	r := &Reviews{Engine: e, dir: filepath.Join(e.Repo.StateDir(), "reviews"), sources: map[string]string{}}
	if err := r.addReviewers(string(saved), ""); err != nil {
		return nil, err
	}
	if err := r.addCommitted(ctx, remote, commits); err != nil {
		return nil, err
	}
	if r.Config == nil {
		return nil, ErrOff
	}
	return r, nil
}

// addCommitted mostly takes one git process, since every push pays for it.
// So it asks for each name that the default branch could have.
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
		return !strings.Contains(fileOf(commit), "reviewers") || trunk != "" && fileOf(commit) == fileOf(trunk)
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

// addReviewers adds those of one treemark.toml whose names are new. The stricter gate wins.
func (r *Reviews) addReviewers(text, revision string) error {
	// Without reviewers, a fault elsewhere in the file is no reason to stop a push.
	if !strings.Contains(text, "reviewers") {
		return nil
	}
	cfg, err := settings.Parse(text)
	if err != nil || len(cfg.Reviewers) == 0 {
		return err
	}
	if r.Config == nil {
		r.Config = cfg
	}
	for name, reviewer := range cfg.Reviewers {
		// A subagent's report is one reviewer's, so a renamed reviewer replaces the one of the old name.
		renamed := func(other string) bool {
			return other != name && reviewer.Agent != "" && r.Config.Reviewers[other].Agent == reviewer.Agent
		}
		if _, known := r.sources[name]; !known && !slices.ContainsFunc(r.Config.ReviewerNames(), renamed) {
			r.Config.Reviewers[name] = reviewer
			r.sources[name] = revision
		}
	}
	if cfg.Review.Gate == settings.GateEveryone {
		r.Config.Review.Gate = settings.GateEveryone
	}
	return nil
}

func (r *Reviews) requireReviewer(name string) error {
	if _, ok := r.Config.Reviewers[name]; !ok {
		return fmt.Errorf("%q is not a reviewer: use one of %s", name, strings.Join(r.Config.ReviewerNames(), ", "))
	}
	return nil
}
