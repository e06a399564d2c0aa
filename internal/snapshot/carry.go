package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/machine"
	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// maxIgnoredCopy is the size from which an ignored file that carry does not
// name is linked instead of copied. Such a file is a tool, an image or a dump.
const maxIgnoredCopy = 32 << 20

// carried is the user's ignored files that the snapshot is to hold.
type carried struct {
	dirs  []string
	files map[string]bool
}

func (s *Snapshot) findCarried(ctx context.Context) (carried, error) {
	found := carried{files: map[string]bool{}}
	patterns := s.spec.Carry
	if s.spec.Ignored != nil {
		ignored, err := s.ignoredPatterns(ctx)
		if err != nil {
			return found, err
		}
		patterns = append(ignored, patterns...)
	}
	links := map[string]string{}
	for _, pattern := range patterns {
		dirs, files, err := machine.Matching(s.spec.Repo.Root, pattern)
		if err != nil {
			return found, err
		}
		for _, dir := range dirs {
			if s.linkIntoTree(dir, links) == "" {
				found.dirs = append(found.dirs, dir)
			}
		}
		for _, file := range files {
			isWanted := s.spec.Ignored == nil || s.spec.Ignored(file) || glob.List(s.spec.Carry).Match(file)
			file = cmp.Or(s.linkIntoTree(filetree.Dir(file), links), file)
			// The tree has the last word, and nothing is written through its links.
			if isWanted && !s.isTracked(file) {
				found.files[file] = true
			}
		}
	}
	return found, nil
}

// ignoredPatterns names all that git ignores in the checkout, but for Treemark's own cache.
func (s *Snapshot) ignoredPatterns(ctx context.Context) (patterns []string, err error) {
	repo := s.spec.Repo
	out, err := repo.Output(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	for _, name := range git.SplitNUL(out) {
		isDir := strings.HasSuffix(name, "/")
		if !isDir || !sys.Within(filepath.Join(repo.Root, name), s.slot) {
			patterns = append(patterns, glob.Escape(name))
		}
	}
	return patterns, err
}

// carry brings the snapshot's copies up to date. They are copies because Go
// refuses to embed a link, and a check could write through one.
func (s *Snapshot) carry(ctx context.Context) error {
	record := s.Private("carried")
	text, _ := os.ReadFile(record)
	_ = os.Remove(record)
	if len(s.carried.dirs)+len(s.carried.files) == 0 {
		return nil
	}
	var facts marker.Manifest
	for _, pattern := range s.spec.Carry {
		fact, err := s.spec.Machine.Fact(ctx, marker.Ref{Kind: marker.Carry, Name: pattern})
		if err != nil {
			return err
		}
		facts = append(facts, fact)
	}
	root, err := os.OpenRoot(s.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := s.removeStrays(root); err != nil {
		return err
	}
	current := map[string]bool{}
	for _, stamp := range git.SplitNUL(string(text)) {
		current[stamp] = true
	}
	var stamps []string
	copied := false
	for file := range s.carried.files {
		if !current[s.copyStamp(file)] || changedRecently(filepath.Join(s.spec.Repo.Root, file)) {
			copied = true
			if err := s.copyCarried(ctx, root, file); err != nil {
				return err
			}
		}
		if !changedRecently(filepath.Join(s.spec.Repo.Root, file)) {
			stamps = append(stamps, s.copyStamp(file))
		}
	}
	if copied && !s.spec.Machine.Fresh().Holds(ctx, facts) {
		return fmt.Errorf("the carried files %q changed while they were copied: run again", s.spec.Carry)
	}
	return os.WriteFile(record, []byte(git.Terminate(stamps, "\x00")), 0o600)
}

// copyStamp is the same for as long as neither a file nor its copy is touched.
func (s *Snapshot) copyStamp(file string) string {
	from := filepath.Join(s.spec.Repo.Root, file)
	if target, err := filepath.EvalSymlinks(from); err == nil {
		from = target
	}
	original, _ := sys.ChangeTime(from)
	duplicate, _ := sys.ChangeTime(filepath.Join(s.Dir, file))
	return fmt.Sprintf("%d %d %s", original.UnixNano(), duplicate.UnixNano(), from)
}

// changedRecently reports whether a further change to a file might get the same change time.
func changedRecently(file string) bool {
	changed, _ := sys.ChangeTime(file)
	return time.Since(changed) < 2*time.Second
}

// removeStrays removes from the carried directories, which git does not clean,
// all that is neither carried nor tracked. It follows no link: a check may
// have put one in place of a directory.
func (s *Snapshot) removeStrays(root *os.Root) error {
	var visit func(name string, isDir bool) error
	visit = func(name string, isDir bool) error {
		if entry, _ := s.spec.Listing.Nearest(name); entry.Path == name && entry.Mode != filetree.Directory {
			return nil
		}
		if !isDir && s.carried.files[name] {
			return nil
		}
		if !isDir || s.carried.files[name] || path.Base(name) == ".git" {
			return root.RemoveAll(name)
		}
		entries, err := fs.ReadDir(root.FS(), name)
		for _, entry := range entries {
			err = errors.Join(err, visit(name+"/"+entry.Name(), entry.IsDir()))
		}
		return err
	}
	for _, dir := range s.carried.dirs {
		if _, below := s.spec.Listing.Nearest(dir); below {
			continue
		}
		if info, err := root.Lstat(dir); err == nil {
			if err := visit(dir, info.IsDir()); err != nil {
				return err
			}
		}
	}
	return nil
}

// copyCarried keeps a link that stays within the repository, such as those in
// node_modules/.bin, and makes it lead to the snapshot's own files. A link to a
// file that the snapshot could not have is replaced by that file.
func (s *Snapshot) copyCarried(ctx context.Context, root *os.Root, file string) error {
	from := filepath.Join(s.spec.Repo.Root, file)
	info, statErr := os.Stat(from)
	isFile := statErr == nil && info.Mode().IsRegular()
	isTooLarge := isFile && info.Size() > maxIgnoredCopy && !glob.List(s.spec.Carry).Match(file)
	target, err := os.Readlink(from)
	if err != nil && isTooLarge {
		return sys.LinkInto(root, file, from)
	}
	if err != nil || !filepath.IsAbs(target) && filepath.IsLocal(filepath.Join(filepath.Dir(file), target)) {
		return sys.CopyInto(root, file, from)
	}
	inCheckout, leadsBack := s.leadsBack(file)
	if leadsBack && isFile && !s.carried.files[inCheckout] && !s.isTracked(inCheckout) {
		// Git refuses a path in a submodule, whose files the snapshot has.
		ignored, _ := s.spec.Repo.Ignored(ctx, []string{inCheckout})
		leadsBack = len(ignored) == 0
	}
	switch {
	case leadsBack:
		relative, err := filepath.Rel(filepath.Dir(file), inCheckout)
		if err != nil {
			return err
		}
		return sys.LinkInto(root, file, relative)
	case isFile && !isTooLarge:
		return sys.CopyInto(root, file, sys.RealPath(from))
	}
	return sys.LinkInto(root, file, sys.RealPath(from))
}

// leadsBack returns the path in the checkout that a link leads to, by whatever way.
func (s *Snapshot) leadsBack(link string) (inCheckout string, ok bool) {
	from := filepath.Join(s.spec.Repo.Root, link)
	target, err := os.Readlink(from)
	if err != nil {
		return "", false
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(sys.RealPath(filepath.Dir(from)), target)
	}
	// Links in the checkout are followed only as a last resort, since the tree may have them otherwise.
	for _, candidate := range []string{target, sys.RealPath(target)} {
		if rel, err := filepath.Rel(s.spec.Repo.Root, candidate); err == nil && filepath.IsLocal(rel) {
			return filepath.ToSlash(rel), true
		}
	}
	return "", false
}

func (s *Snapshot) isTracked(name string) bool {
	entry, below := s.spec.Listing.Nearest(name)
	return below || entry.Path == name
}

// linkIntoTree returns the link to a tracked directory that a path is or goes through, or "".
// Copying what is behind that would bring in the working tree's files.
func (s *Snapshot) linkIntoTree(name string, known map[string]string) string {
	link, seen := known[name]
	if seen || name == "." {
		return link
	}
	if link = s.linkIntoTree(filetree.Dir(name), known); link == "" {
		if target, ok := s.leadsBack(name); ok && s.isTracked(target) {
			link = name
		}
	}
	known[name] = link
	return link
}
