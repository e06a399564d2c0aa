package snapshot

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/shell"
)

// gitConfig returns a checkout's configuration. All is the user's, and own is
// the part of it that git would not find from the snapshot.
func (c *checkout) gitConfig(all, own git.Settings) string {
	fixed := append(c.fixedSettings(), all.HooksOff()...)
	fixed = append(fixed, git.Setting{Key: "lfs.storage", Value: c.lfsStorage(all)})
	settings := slices.DeleteFunc(slices.Clone(own), func(setting git.Setting) bool {
		return fixed.Has(setting.Key) || shapesFiles(setting) || staysBehind(setting)
	})
	for _, setting := range all {
		if shapesFiles(setting) {
			settings = append(settings, c.inUsersCheckout(setting))
		}
	}
	return append(settings, fixed...).File()
}

// fixedSettings make one tree the same bytes on every machine, and have git notice each change.
func (c *checkout) fixedSettings() git.Settings {
	settings := git.Settings{
		{Key: "core.repositoryformatversion", Value: "0"},
		{Key: "core.bare", Value: "false"},
		{Key: "core.autocrlf", Value: "false"},
		{Key: "core.eol", Value: "lf"},
		{Key: "core.safecrlf", Value: "false"},
		{Key: "core.filemode", Value: strconv.FormatBool(runtime.GOOS != "windows")},
		{Key: "core.fsmonitor", Value: "false"},
		{Key: "core.ignorestat", Value: "false"},
		{Key: "core.trustctime", Value: "true"},
		{Key: "core.checkstat", Value: "default"},
		{Key: "core.sparsecheckout", Value: "false"},
		{Key: "core.splitindex", Value: "false"},
		{Key: "core.untrackedcache", Value: "false"},
		{Key: "gc.auto", Value: "0"},
		{Key: "maintenance.auto", Value: "false"},
	}
	if runtime.GOOS != "windows" {
		settings = append(settings, git.Setting{Key: "core.symlinks", Value: "true"})
	}
	if len(c.listing.ID) == 64 {
		settings[0].Value = "1"
		settings = append(settings, git.Setting{Key: "extensions.objectformat", Value: "sha256"})
	}
	return settings
}

// lfsStorage is where the user's LFS files are.
func (c *checkout) lfsStorage(all git.Settings) string {
	dir := cmp.Or(all.Get("lfs.storage"), "lfs")
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(c.source.CommonDir, dir)
}

// shapesFiles reports whether a setting can change what a blob becomes on disk.
func shapesFiles(setting git.Setting) bool {
	return slices.Contains([]string{"filter", "lfs"}, setting.Section()) ||
		slices.Contains([]string{"core.ignorecase", "core.precomposeunicode", "core.attributesfile"}, setting.Key)
}

// staysBehind reports whether a setting describes the user's own git directory,
// or is a token that CI means to remove after the job.
func staysBehind(setting git.Setting) bool {
	return slices.Contains([]string{"extensions", "include", "includeif", "index", "hook"}, setting.Section()) ||
		setting.Key == "core.worktree" || strings.HasSuffix(setting.Key, ".extraheader")
}

// inUsersCheckout has a filter run where it does for the user, since its program
// and its keys may be in the git directory or among the ignored files. LFS is
// told where its files are, and would install hooks there.
func (c *checkout) inUsersCheckout(setting git.Setting) git.Setting {
	step := filepath.Ext(setting.Key)
	isCommand := setting.Section() == "filter" && slices.Contains([]string{".clean", ".smudge", ".process"}, step)
	if !isCommand || setting.Key == "filter."+git.LFS+step || setting.Value == "" {
		return setting
	}
	root := shell.Quote(filepath.ToSlash(c.source.Root))
	gitDir := shell.Quote(filepath.ToSlash(c.source.GitDir))
	enter := "cd " + root + " || exit; export GIT_DIR=" + gitDir + " GIT_WORK_TREE=" + root +
		"; unset GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES; "
	if step != ".process" {
		enter = strings.ReplaceAll(enter, "%", "%%")
	}
	return git.Setting{Key: setting.Key, Value: enter + setting.Value}
}

// conversion is all that decides what a blob becomes on disk, as far as can be told without running a filter.
func (c *checkout) conversion(all git.Settings, ownAttributes string) string {
	shaping := slices.DeleteFunc(slices.Clone(all), func(setting git.Setting) bool { return !shapesFiles(setting) })
	state := append(shaping, c.fixedSettings()...).File() + ownAttributes + "\n" + os.Getenv("GIT_LFS_SKIP_SMUDGE") + "\n"
	for _, entry := range git.ConversionFiles(c.listing) {
		state += strconv.Quote(entry.Path) + entry.ID + "\n"
	}
	return state
}
