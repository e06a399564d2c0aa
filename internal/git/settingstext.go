package git

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// SettingsHome is the directory of the user's own files for git.
func SettingsHome() string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(userHome(), ".config")), "git")
}

func userHome() string { return cmp.Or(os.Getenv("HOME"), os.Getenv("USERPROFILE")) }

// SettingsText is the sources of git's settings, unparsed. While it stays the
// same, or lacks a word, a hook need not ask git.
func (r *Repo) SettingsText() string {
	files := []string{
		cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"),
		filepath.Join(SettingsHome(), "config"),
		cmp.Or(os.Getenv("GIT_CONFIG_GLOBAL"), filepath.Join(userHome(), ".gitconfig")),
		filepath.Join(r.CommonDir, "config"),
		filepath.Join(r.GitDir, "config.worktree"),
	}
	// Homebrew's git, and that for Windows, have their own etc.
	if program, err := exec.LookPath("git"); err == nil {
		prefix, _, _ := strings.Cut(filepath.Dir(filepath.Dir(program)), "mingw64")
		files = append(files, filepath.Join(strings.TrimSuffix(prefix, "libexec"), "etc", "gitconfig"))
	}
	var text strings.Builder
	for i := 0; i < len(files); i++ {
		content, _ := os.ReadFile(files[i])
		text.WriteString(string(content) + "\x00")
		for line := range strings.Lines(string(content)) {
			if file := includedBy(line, filepath.Dir(files[i])); file != "" && !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	for _, variable := range r.env {
		if strings.HasPrefix(variable, "GIT_CONFIG_") {
			text.WriteString(variable + "\x00")
		}
	}
	return text.String()
}

// includedBy returns the file that a line of git's settings in dir may include, or "".
func includedBy(line, dir string) string {
	key, value, _ := strings.Cut(line[strings.LastIndexByte(line, ']')+1:], "=")
	if !strings.EqualFold(strings.TrimSpace(key), "path") {
		return ""
	}
	value, _, _ = strings.Cut(value, " #")
	file := strings.Trim(strings.TrimSpace(value), `"`)
	if rest, inHome := strings.CutPrefix(file, "~/"); inHome {
		return filepath.Join(userHome(), rest)
	}
	return absolute(dir, file)
}

// mayDefineHooks is false if the settings surely define no hook.
func (r *Repo) mayDefineHooks() bool {
	text := strings.ToLower(r.SettingsText())
	return strings.Contains(text, "[hook") || strings.Contains(text, "hook.") || strings.Contains(text, "include.path")
}
