package machine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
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
	return m.customFilter(ctx, m.objects, m.tree, filter)
}

// Attributes returns the text of the user's global attributes, and of this clone's.
func (m *Machine) Attributes(ctx context.Context) (string, error) {
	var file string
	config := m.repo.SettingsText()
	if strings.Contains(strings.ToLower(config), "attributesfile") {
		var err error
		file, err = m.remember(marker.Hash("attributes "+config), func() (string, error) {
			return m.repo.Line(ctx, "config", "--type=path", "--default=", "--get", "core.attributesfile")
		})
		if err != nil {
			return "", err
		}
	}
	global, _ := os.ReadFile(m.fromRoot(cmp.Or(file, filepath.Join(git.SettingsHome(), "attributes"))))
	local, _ := os.ReadFile(filepath.Join(m.repo.CommonDir, "info", "attributes"))
	return string(global) + "\n" + string(local), nil
}

// lfsFilter covers what decides between a pointer and its content.
func (m *Machine) lfsFilter(ctx context.Context) (string, error) {
	digest, err := m.remember(marker.Hash("lfs "+m.repo.SettingsText()), func() (string, error) {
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

// customFilter covers what a filter makes of a tree's files. It may take a secret
// from anywhere, so the only way to know is to run it.
func (m *Machine) customFilter(ctx context.Context, repo *git.Repo, tree, filter string) (string, error) {
	const nothing, keysOnly, anything = "nothing", "its keys", "anything"
	reads, err := m.remember(marker.Hash("filter "+filter+repo.SettingsText()), func() (string, error) {
		settings, err := repo.Settings(ctx)
		command := settings.Get("filter."+filter+".process") + settings.Get("filter."+filter+".smudge")
		switch {
		case command == "" || command == "cat":
			return nothing, err
		case strings.Contains(strings.ReplaceAll(command, `"`, ""), "git-crypt smudge"):
			return keysOnly, err
		}
		return anything, err
	})
	if err != nil || reads == nothing || tree == "" {
		return reads, err
	}
	if reads == keysOnly {
		keys, err := m.digestMatching(repo.GitDir, "git-crypt")
		return m.conceal(keys), err
	}
	digest := sha256.New()
	err = repo.WriteFiltered(ctx, tree, filter, digest)
	return m.conceal(string(digest.Sum(nil))), err
}

// submoduleFilters is [Machine.customFilter] for each filter that a submodule's clone defines.
func (m *Machine) submoduleFilters(ctx context.Context, clone *git.Repo) (state string, err error) {
	for _, section := range strings.Split(clone.SettingsText(), `[filter "`)[1:] {
		filter, _, _ := strings.Cut(section, `"`)
		if filter == git.LFS {
			continue
		}
		made, err := m.customFilter(ctx, clone, "HEAD", filter)
		if err != nil {
			return "", err
		}
		state += " " + made
	}
	return state, nil
}

func (m *Machine) fromRoot(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(m.repo.Root, path)
}
