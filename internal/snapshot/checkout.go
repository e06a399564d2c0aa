package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// A checkout is one repository in a snapshot: the tree's own or a submodule's.
type checkout struct {
	prefix  string // its place in the snapshot
	source  *git.Repo
	listing *filetree.Listing
	commit  git.Commit
	spare   []string // carried directories, which cleaning leaves alone

	// repo works on an index that is kept outside the tree, where a check
	// cannot tell git to overlook a file.
	repo *git.Repo
}

func (s *Snapshot) checkOut(ctx context.Context, c *checkout) error {
	dir := filepath.Join(s.Dir, c.prefix)
	index := s.Private("index-" + marker.Hash(c.prefix))
	c.repo = git.At(dir, filepath.Join(dir, ".git"), s.Lock).With("GIT_INDEX_FILE=" + index)
	c.repo.IndexFile = index
	s.checkouts = append(s.checkouts, c)
	// A check may have left a link here, and all that follows would reach its target.
	if _, err := os.Readlink(dir); err == nil {
		if err := os.Remove(dir); err != nil {
			return err
		}
	}

	var (
		group      errgroup.Group
		settings   git.Settings
		refs       string
		submodules []git.Submodule
		head       = c.commit.ID
	)
	group.Go(func() (err error) {
		if settings, err = c.source.Settings(ctx); err != nil {
			return err
		}
		if err := c.source.FetchMissing(ctx, c.listing.ID, settings); err != nil {
			return err
		}
		submodules, err = c.source.Submodules(ctx, c.listing)
		return err
	})
	group.Go(func() (err error) {
		refs, err = c.source.Output(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags", "refs/remotes")
		return err
	})
	if c.commit.Tree != c.listing.ID {
		group.Go(func() (err error) {
			head, err = s.spec.Repo.CommitTree(ctx, c.listing.ID, c.commit.ID)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}

	config := c.config(settings)
	if err := c.discardIfOutdated(config, submodules); err != nil {
		return err
	}
	files := map[string]string{
		"HEAD":                    head + "\n",
		"config":                  config,
		"packed-refs":             refs,
		"objects/info/alternates": git.Quote(c.source.ObjectDir()) + "\n" + git.Quote(s.spec.Repo.Objects) + "\n",
	}
	if shallow, err := os.ReadFile(filepath.Join(c.source.CommonDir, "shallow")); err == nil {
		files["shallow"] = string(shallow)
	}
	if err := c.writeGitDir(files); err != nil {
		return err
	}
	if err := c.reset(ctx); err != nil {
		return err
	}
	clean := []string{"clean", "-ffdxq"}
	for _, spared := range c.spare {
		clean = append(clean, "-e", "/"+strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `).Replace(spared))
	}
	if _, err := c.repo.Output(ctx, clean...); err != nil {
		return err
	}
	for _, submodule := range submodules {
		if err := s.checkOutSubmodule(ctx, c, submodule); err != nil {
			return err
		}
	}
	return nil
}

// reset makes every tracked file what the tree says.
func (c *checkout) reset(ctx context.Context) error {
	_ = os.Remove(c.repo.IndexFile + ".lock") // Only a killed run can have left it.
	if _, err := c.repo.Output(ctx, git.SmallMemory("read-tree", "--reset", "-u", "--no-recurse-submodules", c.listing.ID)...); err != nil {
		return err
	}
	root, err := os.OpenRoot(c.repo.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	return sys.CopyInto(root, filepath.Join(".git", "index"), c.repo.IndexFile)
}

func (s *Snapshot) checkOutSubmodule(ctx context.Context, parent *checkout, submodule git.Submodule) error {
	prefix := path.Join(parent.prefix, submodule.Path)
	clones := parent.source.SubmoduleDirs(submodule)
	if len(clones) == 0 { // It is empty for the user, as it is in a fresh clone.
		dir := filepath.Join(s.Dir, prefix)
		return errors.Join(sys.RemoveAll(dir), os.Mkdir(dir, 0o777))
	}
	for _, gitDir := range clones {
		source := git.At(gitDir, gitDir, nil)
		commit, err := source.Commit(ctx, submodule.Commit)
		if err != nil {
			continue
		}
		listing, err := source.List(ctx, commit.Tree)
		if err != nil {
			return err
		}
		return s.checkOut(ctx, &checkout{prefix: prefix, source: source, listing: listing, commit: commit})
	}
	return fmt.Errorf("the submodule %q lacks commit %s: run `git -C %s fetch`", prefix, git.Short(submodule.Commit), shell.Quote(prefix))
}

// discardIfOutdated starts afresh when the same blob may now mean other bytes
// on disk, or a submodule has gone, since git updates neither in place.
func (c *checkout) discardIfOutdated(config string, submodules []git.Submodule) error {
	state := config
	for _, entry := range c.listing.Files {
		if strings.HasSuffix(entry.Path, ".gitattributes") {
			state += fmt.Sprintf("%q %s\n", entry.Path, entry.ID)
		}
	}
	for _, submodule := range submodules {
		state += fmt.Sprintf("%q\n", submodule.Path)
	}
	stateFile := c.repo.IndexFile + ".state"
	_, noIndex := os.Stat(c.repo.IndexFile)
	if old, _ := os.ReadFile(stateFile); string(old) == marker.Hash(state) && noIndex == nil {
		return nil
	}
	if err := os.Remove(c.repo.IndexFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := sys.RemoveAll(c.repo.Root); err != nil {
		return err
	}
	return os.WriteFile(stateFile, []byte(marker.Hash(state)), 0o600)
}

// writeGitDir replaces the git directory whole, so that nothing a check did to
// it outlasts the run.
func (c *checkout) writeGitDir(files map[string]string) error {
	err := sys.RemoveAll(c.repo.GitDir)
	for _, dir := range []string{"objects/info", "refs/heads", "refs/tags"} {
		err = errors.Join(err, os.MkdirAll(filepath.Join(c.repo.GitDir, dir), 0o777))
	}
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(c.repo.GitDir, name), []byte(content), 0o666))
	}
	// The filter of git-crypt looks for its keys there, and has no setting for that.
	keys := filepath.Join(c.source.CommonDir, "git-crypt")
	if _, missing := os.Stat(keys); missing == nil {
		err = errors.Join(err, os.Symlink(keys, filepath.Join(c.repo.GitDir, "git-crypt")))
	}
	return err
}

// config makes one tree mean the same bytes on every machine, whatever the
// user's global settings, and keeps the settings that a checkout needs.
func (c *checkout) config(user git.Settings) string {
	settings := git.Settings{
		{Key: "core.repositoryformatversion", Value: "0"},
		{Key: "core.bare", Value: "false"},
		{Key: "core.autocrlf", Value: "false"},
		{Key: "core.eol", Value: "lf"},
		{Key: "core.safecrlf", Value: "false"},
		{Key: "core.filemode", Value: fmt.Sprint(runtime.GOOS != "windows")},
		{Key: "core.attributesfile", Value: os.DevNull},
		{Key: "core.excludesfile", Value: os.DevNull},
		{Key: "core.fsmonitor", Value: "false"},
		{Key: "core.ignorestat", Value: "false"},
		{Key: "core.trustctime", Value: "true"},
		{Key: "core.checkstat", Value: "default"},
		{Key: "core.sparsecheckout", Value: "false"},
		{Key: "core.splitindex", Value: "false"},
		{Key: "core.untrackedcache", Value: "false"},
		{Key: "gc.auto", Value: "0"},
		{Key: "maintenance.auto", Value: "false"},
		{Key: "lfs.storage", Value: filepath.Join(c.source.CommonDir, "lfs")},
	}
	settings = append(settings, user.HooksOff()...)
	if runtime.GOOS != "windows" {
		settings = append(settings, git.Setting{Key: "core.symlinks", Value: "true"})
	}
	if len(c.listing.ID) == 64 {
		settings[0].Value = "1"
		settings = append(settings, git.Setting{Key: "extensions.objectformat", Value: "sha256"})
	}
	for _, setting := range user {
		section, _, _ := strings.Cut(setting.Key, ".")
		if section == "filter" || section == "lfs" || setting.Key == "core.ignorecase" || setting.Key == "core.precomposeunicode" ||
			section == "remote" && strings.HasSuffix(setting.Key, ".url") {
			settings = append(settings, setting)
		}
	}
	var text strings.Builder
	for _, setting := range settings {
		dot := strings.LastIndexByte(setting.Key, '.')
		section, subsection, nested := strings.Cut(setting.Key[:dot], ".")
		if nested {
			section += " " + git.Quote(subsection)
		}
		fmt.Fprintf(&text, "[%s]\n\t%s = %s\n", section, setting.Key[dot+1:], git.Quote(setting.Value))
	}
	return text.String()
}
