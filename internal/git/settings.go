package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// A Setting is one value of git's configuration. Its key is in lower case,
// but for the name of a subsection.
type Setting struct{ Key, Value string }

// Settings is git's configuration in the order that git reads it.
type Settings []Setting

// Settings reads the configuration in force, or with arguments such as
// "--blob", ID, another one.
func (r *Repo) Settings(ctx context.Context, source ...string) (Settings, error) {
	out, err := r.Output(ctx, append([]string{"config", "-z", "--list"}, source...)...)
	var settings Settings
	for _, record := range SplitNUL(out) {
		settings = append(settings, parseSetting(record))
	}
	return settings, err
}

// Get returns the value that wins for key, or "".
func (s Settings) Get(key string) string {
	for _, setting := range slices.Backward(s) {
		if setting.Key == key {
			return setting.Value
		}
	}
	return ""
}

// Remotes lists the names of the remotes.
func (s Settings) Remotes() []string {
	var names []string
	for _, setting := range s {
		rest, isRemote := strings.CutPrefix(setting.Key, "remote.")
		if name, isURL := strings.CutSuffix(rest, ".url"); isRemote && isURL && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Has reports whether key is set, if only to "".
func (s Settings) Has(key string) bool {
	return slices.ContainsFunc(s, func(setting Setting) bool { return setting.Key == key })
}

// HooksOff returns the settings that keep git from running hooks: those in a
// directory, and those that the configuration defines, as it can since git 2.54.
func (s Settings) HooksOff() Settings {
	off := Settings{{Key: "core.hookspath", Value: os.DevNull}}
	for _, setting := range s {
		if hook, ok := strings.CutSuffix(setting.Key, ".event"); ok && strings.HasPrefix(hook, "hook.") {
			off = append(off, Setting{Key: hook + ".enabled", Value: "false"})
		}
	}
	return off
}

// SmallMemory returns the arguments of a git command that streams large files,
// and takes them for binary, so that its memory does not grow with them.
func SmallMemory(args ...string) []string {
	return append([]string{
		"-c", "core.bigFileThreshold=8m", "-c", "core.packedGitWindowSize=16m", "-c", "core.packedGitLimit=64m",
	}, args...)
}

// LFS is the name of Git LFS's filter.
const LFS = "lfs"

// Section returns the part of the key before its first dot.
func (s Setting) Section() string {
	section, _, _ := strings.Cut(s.Key, ".")
	return section
}

// SettingsByPlace returns the configuration in force, and the part of it that
// a repository in another directory would not get.
func (r *Repo) SettingsByPlace(ctx context.Context) (all, own Settings, err error) {
	out, err := r.Output(ctx, "config", "-z", "--list", "--show-scope", "--show-origin")
	if err != nil {
		return nil, nil, err
	}
	// includer is the file whose includeIf "gitdir:" is being read, if any.
	var includer, includerScope string
	for record := range slices.Chunk(SplitNUL(out), 3) {
		if len(record) < 3 {
			return nil, nil, errors.New("git config printed half a setting")
		}
		scope, origin := record[0], record[1]
		setting := parseSetting(record[2])
		if origin == includer || scope != includerScope {
			includer = ""
		}
		all = append(all, setting)
		if scope == "local" || scope == "worktree" || includer != "" {
			own = append(own, setting)
		}
		if includer == "" && strings.HasPrefix(setting.Key, "includeif.gitdir") {
			includer = origin
			includerScope = scope
		}
	}
	return all, own, nil
}

func parseSetting(record string) Setting {
	key, value, hasValue := strings.Cut(record, "\n")
	if !hasValue {
		value = "true"
	}
	return Setting{key, value}
}

// File writes the settings as a configuration file.
func (s Settings) File() string {
	var text strings.Builder
	for _, setting := range s {
		dot := strings.LastIndexByte(setting.Key, '.')
		if dot < 0 {
			continue // Git lists a key that is in no section, but never uses it.
		}
		section, subsection, nested := strings.Cut(setting.Key[:dot], ".")
		if nested {
			section += " " + Quote(subsection)
		}
		fmt.Fprintf(&text, "[%s]\n\t%s = %s\n", section, setting.Key[dot+1:], Quote(setting.Value))
	}
	return text.String()
}
