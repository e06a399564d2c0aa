// Package review keeps reviewers' verdicts on commits, runs the reviewers that
// are commands, and says whether a commit may be pushed. It calls no model itself.
//
// A reviewer is shown all that has changed since it last approved a commit of
// the branch. So its approval of the newest commit that concerns it covers the
// ones before, and that approval is what a push needs.
package review

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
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
var ErrOff = errors.New("treemark.toml names no reviewer: add a [reviewers.NAME] table, or run `treemark init --agents --review`")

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

// addCommitted takes one git process, since every push pays for it. So it asks
// for each name that the default branch could have, and takes the first that exists.
func (r *Reviews) addCommitted(ctx context.Context, remote string, commits []string) error {
	var trunks []string
	for _, prefix := range []string{"refs/remotes/" + remote + "/", "refs/remotes/origin/", "refs/heads/"} {
		if !strings.ContainsAny(prefix, ":\n") { // The remote may be a URL.
			trunks = append(trunks, prefix+"HEAD", prefix+"main", prefix+"master", prefix+"trunk")
		}
	}
	revisions := slices.Concat(commits, trunks)
	names := make([]string, len(revisions))
	for i, revision := range revisions {
		names[i] = revision + ":" + config.FileName
	}
	foundTrunk := false
	return r.Engine.Repo.ReadObjects(ctx, names, func(i int, text []byte) error {
		if foundTrunk {
			return nil
		}
		foundTrunk = i >= len(commits)
		if err := r.addReviewers(string(text), revisions[i]); err != nil && r.Config == nil {
			return fmt.Errorf("in %s: %w", revisions[i], err)
		}
		return nil // A sound file that names reviewers may be the correction of a faulty one.
	})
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
		if _, known := r.sources[name]; !known {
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
