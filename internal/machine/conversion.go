package machine

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/marker"
)

// These are the names of the facts about how git turns a blob into a file.
const (
	// OwnAttributes is the user's attributes, which are in no tree.
	OwnAttributes = "attributes outside the tree"
	// FilterPrefix is followed by the name of a filter.
	FilterPrefix = "filter "
)

func resolveConversion(ctx context.Context, m *Machine, name string) (string, error) {
	filter, isFilter := strings.CutPrefix(name, FilterPrefix)
	switch {
	case !isFilter:
		attributes, err := m.Attributes(ctx)
		return marker.Hash(attributes), err
	case filter == git.LFS:
		return m.lfsFilter(ctx)
	}
	return m.customFilter(ctx, filter)
}

// Attributes returns the text of the user's global attributes, and of this clone's.
func (m *Machine) Attributes(ctx context.Context) (string, error) {
	var file string
	config := m.gitConfigText()
	if strings.Contains(strings.ToLower(config), "attributesfile") {
		var err error
		file, err = m.remember(marker.Hash("attributes "+config), func() (string, error) {
			return m.repo.Line(ctx, "config", "--type=path", "--default=", "--get", "core.attributesfile")
		})
		if err != nil {
			return "", err
		}
	}
	global, _ := os.ReadFile(m.fromRoot(cmp.Or(file, filepath.Join(m.gitConfigHome(), "attributes"))))
	local, _ := os.ReadFile(filepath.Join(m.repo.CommonDir, "info", "attributes"))
	return string(global) + "\n" + string(local), nil
}

func (m *Machine) gitConfigHome() string {
	return filepath.Join(cmp.Or(m.Getenv("XDG_CONFIG_HOME"), filepath.Join(m.Getenv("HOME"), ".config")), "git")
}

// gitConfigText is the usual sources of git's settings, unparsed. While it stays
// the same, a hook need not ask git again.
func (m *Machine) gitConfigText() string {
	home := cmp.Or(m.Getenv("HOME"), m.Getenv("USERPROFILE"))
	files := []string{
		cmp.Or(m.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"),
		filepath.Join(m.gitConfigHome(), "config"),
		cmp.Or(m.Getenv("GIT_CONFIG_GLOBAL"), filepath.Join(home, ".gitconfig")),
		filepath.Join(m.repo.CommonDir, "config"),
		filepath.Join(m.repo.GitDir, "config.worktree"),
	}
	var text strings.Builder
	for i := 0; i < len(files); i++ {
		content, _ := os.ReadFile(files[i])
		text.WriteString(string(content) + "\x00")
		for line := range strings.Lines(string(content)) {
			if file := includedBy(line, filepath.Dir(files[i]), home); file != "" && !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	for _, variable := range m.env {
		if strings.HasPrefix(variable, "GIT_CONFIG_") {
			text.WriteString(variable + "\x00")
		}
	}
	return text.String()
}

// includedBy returns the file that a line of git's settings in dir may include, or "".
func includedBy(line, dir, home string) string {
	key, value, _ := strings.Cut(line, "=")
	if !strings.EqualFold(strings.TrimSpace(key), "path") {
		return ""
	}
	file := strings.Trim(strings.TrimSpace(value), `"`)
	if rest, inHome := strings.CutPrefix(file, "~/"); inHome {
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(dir, file)
}

// lfsFilter covers what decides between a pointer and its content.
func (m *Machine) lfsFilter(ctx context.Context) (string, error) {
	digest, err := m.remember(marker.Hash("lfs "+m.gitConfigText()), func() (string, error) {
		settings, err := m.repo.Settings(ctx)
		var values []string
		for _, key := range []string{
			"filter.lfs.process", "filter.lfs.smudge", "lfs.fetchinclude", "lfs.fetchexclude", "lfs.skipdownloaderrors",
		} {
			values = append(values, settings.Get(key))
		}
		return marker.Hash(fmt.Sprintf("%q", values)), err
	})
	return marker.Hash(digest + m.Getenv("GIT_LFS_SKIP_SMUDGE")), err
}

// customFilter covers a filter's command and all that the command mentions:
// programs, files, directories in .git, and sections of git's settings.
func (m *Machine) customFilter(ctx context.Context, filter string) (string, error) {
	configured, err := m.remember(marker.Hash("filter "+filter+m.gitConfigText()), func() (string, error) {
		return m.filterSettings(ctx, filter)
	})
	if err != nil {
		return "", err
	}
	state := []string{configured}
	_, command, _ := strings.Cut(configured, " ")
	words, names := mentions(command)
	for _, word := range words {
		if program, err := m.LookPath(word); err == nil {
			state = append(state, m.digestOrNothing(program))
		}
		if rest, inHome := strings.CutPrefix(word, "~/"); inHome {
			word = "$HOME/" + rest
		}
		file := m.fromRoot(os.Expand(word, m.Getenv))
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			state = append(state, m.digestOrNothing(file))
		}
	}
	alwaysChanging := []string{"config", "index", "logs", "modules", "objects", "refs", "treemark", "worktrees"}
	entries, _ := os.ReadDir(m.repo.CommonDir)
	for _, entry := range entries {
		if slices.Contains(names, entry.Name()) && !slices.Contains(alwaysChanging, entry.Name()) {
			state = append(state, m.digestOrNothing(filepath.Join(m.repo.CommonDir, entry.Name())))
		}
	}
	return m.conceal(fmt.Sprintf("%q", state)), nil
}

// filterSettings returns a digest of the settings that a filter's command mentions, a space, and that command.
func (m *Machine) filterSettings(ctx context.Context, filter string) (string, error) {
	settings, err := m.repo.Settings(ctx)
	if err != nil {
		return "", err
	}
	command := settings.Get("filter."+filter+".process") + " " + settings.Get("filter."+filter+".smudge")
	words, names := mentions(command)
	mentioned := slices.DeleteFunc(settings, func(setting git.Setting) bool {
		return !slices.Contains(names, setting.Section()) && !slices.Contains(words, setting.Key)
	})
	return m.conceal(mentioned.File()) + " " + command, nil
}

// mentions splits a command roughly into words, and those into the names between their slashes.
func mentions(command string) (words, names []string) {
	words = strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(" \t\n\"'();&|<>=:", r) })
	return words, strings.Split(strings.Join(words, "/"), "/")
}

// digestOrNothing identifies the content of a file or a directory. What cannot be read is of no use to a filter.
func (m *Machine) digestOrNothing(path string) string {
	if digest, err := m.remember(signature(path), func() (string, error) { return hashFile(path) }); err == nil {
		return digest
	}
	digest, _ := m.digestMatching(path, ".")
	return digest
}

func (m *Machine) fromRoot(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(m.repo.Root, path)
}
