package machine

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/plaintext"
)

// Missing is the value of the fact about a tool that is not installed.
const Missing = "missing"

// searchPath is PATH, then the user's own list, then the usual homes of Go and
// its tools. A desktop git client starts hooks without the shell's PATH.
func (m *Machine) searchPath() string {
	listed, _ := os.ReadFile(m.PathFile())
	more := strings.FieldsFunc(plaintext.Decode(listed), func(r rune) bool { return r == '\n' || r == '\r' })
	more = append(more, m.Getenv("GOBIN"), filepath.Join(m.home(), "go", "bin"))
	more = append(more, "/usr/local/go/bin", "/opt/homebrew/bin", "/usr/local/bin")
	dirs := append(m.gitShellDirs(), filepath.SplitList(m.Getenv("PATH"))...)
	for _, dir := range more {
		if filepath.IsAbs(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return strings.Join(dirs, string(os.PathListSeparator))
}

// gitShellDirs returns where Git for Windows keeps sh and its tools, unless sh is on PATH. Git puts
// them first for a hook, and so must we, or find and sort would be other programs in a terminal.
func (m *Machine) gitShellDirs() []string {
	if runtime.GOOS != "windows" {
		return nil
	}
	if _, err := exec.LookPath("sh"); err == nil {
		return nil
	}
	core, err := m.repo.Line(context.Background(), "--exec-path") // ROOT/mingw64/libexec/git-core
	if err != nil {
		return nil
	}
	return []string{filepath.Join(core, "..", "..", "bin"), filepath.Join(core, "..", "..", "..", "usr", "bin")}
}

// home is the user's directory. On Windows, only git and its shell set HOME.
func (m *Machine) home() string { return cmp.Or(m.Getenv("HOME"), m.Getenv("USERPROFILE")) }

// PathFile lists more directories to search, one a line. The shims read it too.
func (m *Machine) PathFile() string {
	return filepath.Join(cmp.Or(m.Getenv("XDG_CONFIG_HOME"), filepath.Join(m.home(), ".config")), "treemark", "path")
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
	return "", fmt.Errorf("%q is not on PATH (%s): install it, or add its directory as a line of %s",
		name, m.Getenv("PATH"), m.PathFile())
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
