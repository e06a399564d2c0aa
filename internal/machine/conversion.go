package machine

import (
	"bytes"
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
	if lower := bytes.ToLower(config); bytes.Contains(lower, []byte("attributesfile")) || bytes.Contains(lower, []byte("[include")) {
		var err error
		file, err = m.remember(marker.Hash("attributes "+string(config)), func() (string, error) {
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
func (m *Machine) gitConfigText() (text []byte) {
	for _, file := range []string{
		cmp.Or(m.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"),
		filepath.Join(m.gitConfigHome(), "config"),
		cmp.Or(m.Getenv("GIT_CONFIG_GLOBAL"), filepath.Join(cmp.Or(m.Getenv("HOME"), m.Getenv("USERPROFILE")), ".gitconfig")),
		filepath.Join(m.repo.CommonDir, "config"),
		filepath.Join(m.repo.GitDir, "config.worktree"),
	} {
		content, _ := os.ReadFile(file)
		text = append(append(text, content...), 0)
	}
	for _, variable := range m.env {
		if strings.HasPrefix(variable, "GIT_CONFIG_") {
			text = append(text, variable...)
		}
	}
	return text
}

// lfsFilter covers what decides between a pointer and its content.
func (m *Machine) lfsFilter(ctx context.Context) (string, error) {
	digest, err := m.remember(marker.Hash("lfs "+string(m.gitConfigText())), func() (string, error) {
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
	settings, err := m.repo.Settings(ctx)
	if err != nil {
		return "", err
	}
	command := settings.Get("filter."+filter+".process") + " " + settings.Get("filter."+filter+".smudge")
	state := []string{command}
	words := strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(" \t\n\"'();&|<>=:", r) })
	var names []string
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
		names = append(names, strings.Split(word, "/")...)
	}
	entries, _ := os.ReadDir(m.repo.CommonDir)
	for _, entry := range entries {
		if slices.Contains(names, entry.Name()) && entry.Name() != "config" {
			state = append(state, m.digestOrNothing(filepath.Join(m.repo.CommonDir, entry.Name())))
		}
	}
	for _, setting := range settings {
		section := setting.Section()
		if slices.Contains(names, section) || slices.Contains(words, setting.Key) {
			state = append(state, setting.Key, setting.Value)
		}
	}
	return m.conceal(fmt.Sprintf("%q", state)), nil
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
