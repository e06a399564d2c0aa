package machine

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Missing is the value of the fact about a tool that is not installed.
const Missing = "missing"

// searchPath is PATH, then the user's own list, then the usual homes of Go and
// its tools. A desktop git client starts hooks without the shell's PATH.
func (m *Machine) searchPath() string {
	home := m.Getenv("HOME")
	listed, _ := os.ReadFile(m.pathFile())
	more := strings.FieldsFunc(strings.TrimPrefix(string(listed), "\uFEFF"), func(r rune) bool { return r == '\n' || r == '\r' })
	more = append(more, m.Getenv("GOBIN"), filepath.Join(home, "go", "bin"), "/usr/local/go/bin", "/opt/homebrew/bin", "/usr/local/bin")
	dirs := filepath.SplitList(m.Getenv("PATH"))
	for _, dir := range more {
		if filepath.IsAbs(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return strings.Join(dirs, string(os.PathListSeparator))
}

// pathFile lists more directories to search, one a line. The shims read it too.
func (m *Machine) pathFile() string {
	if dir := m.Getenv("XDG_CONFIG_HOME"); dir != "" {
		return filepath.Join(dir, "treemark", "path")
	}
	return filepath.Join(m.Getenv("HOME"), ".config", "treemark", "path")
}

// LookPath finds a program as a check would.
func (m *Machine) LookPath(name string) (string, error) {
	dirs := filepath.SplitList(m.Getenv("PATH"))
	if filepath.IsAbs(name) {
		dirs = []string{""}
	}
	for _, dir := range dirs {
		if path := filepath.Join(dir, name); filepath.IsAbs(path) {
			if found, err := exec.LookPath(path); err == nil {
				return found, nil
			}
		}
	}
	return "", fmt.Errorf("%q is not on PATH (%s): install it, or add its directory as a line of %s", name, m.Getenv("PATH"), m.pathFile())
}

// tool identifies a program by its content, wherever it is installed.
func (m *Machine) tool(name string) (string, error) {
	path, err := m.LookPath(name)
	if err != nil {
		return Missing, nil //nolint:nilerr // That it is missing is the fact.
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return "", err
	}
	return m.remember(signature(path), func() (string, error) { return hashFile(path) })
}
