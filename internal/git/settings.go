package git

import (
	"context"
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
		key, value, hasValue := strings.Cut(record, "\n")
		if !hasValue {
			value = "true"
		}
		settings = append(settings, Setting{key, value})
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
