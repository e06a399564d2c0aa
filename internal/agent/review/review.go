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
