// Package review keeps reviewers' verdicts on commits, runs the reviewers that
// are commands, and says whether a commit may be pushed. It calls no model itself.
//
// A reviewer is shown all that has changed since it last approved a commit of
// the branch. So its approval of the newest commit that concerns it covers the
// ones before, and that approval is what a push needs.
package review

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/engine"
)

// Reviews is the reviews of a repository, by the list of reviewers in one worktree.
type Reviews struct {
	Engine *engine.Engine
	Config *config.Config
	dir    string
}

// ErrOff means that the worktree's configuration names no reviewer.
var ErrOff = errors.New("treemark.toml names no reviewer: add a [reviewers.NAME] table, or run `treemark init --agents --review`")

// Open reads the reviewers from treemark.toml as it is saved, so that one added
// later applies to earlier commits too. It runs no git.
func Open(e *engine.Engine) (*Reviews, error) {
	text, err := os.ReadFile(filepath.Join(e.Repo.Root, config.FileName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// Without reviewers, a fault elsewhere in the file is no reason to stop a push.
	if !strings.Contains(string(text), "reviewers") {
		return nil, ErrOff
	}
	cfg, err := config.Parse(string(text))
	if err != nil {
		return nil, err
	}
	if len(cfg.Reviewers) == 0 {
		return nil, ErrOff
	}
	return &Reviews{Engine: e, Config: cfg, dir: filepath.Join(engine.StateDir(e.Repo), "reviews")}, nil
}

func (r *Reviews) requireReviewer(name string) error {
	if _, ok := r.Config.Reviewers[name]; !ok {
		return fmt.Errorf("%q is not a reviewer: use one of %s", name, strings.Join(r.Config.ReviewerNames(), ", "))
	}
	return nil
}
