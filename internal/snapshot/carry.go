package snapshot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/treemark/treemark/internal/host"
	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// carried is the user's ignored files that checks need.
type carried struct {
	dirs  []string
	files map[string]bool
}

func (s *Snapshot) carriedIn(root string) (carried, error) {
	found := carried{files: map[string]bool{}}
	for _, pattern := range s.spec.Carry {
		dirs, files, err := host.Matching(root, pattern)
		if err != nil {
			return found, err
		}
		found.dirs = append(found.dirs, dirs...)
		for _, file := range files {
			// The tree has the last word, and nothing is written through its links.
			if owner, below := s.spec.Listing.Owner(file); owner.Path != file && !below {
				found.files[file] = true
			}
		}
	}
	return found, nil
}

// carry brings the snapshot's copies up to date. They are copies because Go
// refuses to embed a link, and a check could write through one.
func (s *Snapshot) carry(ctx context.Context, wanted carried) error {
	record := s.Private("carried")
	var facts marker.Manifest
	for _, pattern := range s.spec.Carry {
		fact, err := s.spec.Host.Fact(ctx, marker.Carry, pattern)
		if err != nil {
			return err
		}
		facts = append(facts, fact)
	}
	// A copy is good if it was made from the same content and not touched since.
	copied, _ := sys.ChangeTime(record)
	before, _ := os.ReadFile(record)
	same := string(before) == facts.Key()
	_ = os.Remove(record)
	if len(facts) == 0 {
		return nil
	}
	present, err := s.carriedIn(s.Dir)
	if err != nil {
		return err
	}
	for file := range present.files {
		if !wanted.files[file] {
			err = errors.Join(err, os.Remove(filepath.Join(s.Dir, file)))
		}
	}
	var copies []string
	for file := range wanted.files {
		if changed, missing := sys.ChangeTime(filepath.Join(s.Dir, file)); !same || missing != nil || !changed.Before(copied) {
			copies = append(copies, file)
		}
	}
	for _, file := range copies {
		err = errors.Join(err, s.copyCarried(file))
	}
	if err != nil {
		return err
	}
	if len(copies) > 0 && !s.spec.Host.Fresh().Holds(ctx, facts) {
		return fmt.Errorf("the carried files %q changed while they were copied: run again", s.spec.Carry)
	}
	return os.WriteFile(record, []byte(facts.Key()), 0o600)
}

// copyCarried keeps a link that stays within the repository, such as those in
// node_modules/.bin. A link that leaves it is replaced by the file it names.
func (s *Snapshot) copyCarried(file string) error {
	from := filepath.Join(s.spec.Repo.Root, file)
	target, err := os.Readlink(from)
	if err == nil && (filepath.IsAbs(target) || !filepath.IsLocal(filepath.Join(filepath.Dir(file), target))) {
		if info, err := os.Stat(from); err == nil && info.Mode().IsRegular() {
			if from, err = filepath.EvalSymlinks(from); err != nil {
				return err
			}
		}
	}
	return sys.CopyFile(from, filepath.Join(s.Dir, file))
}
