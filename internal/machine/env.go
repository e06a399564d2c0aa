package machine

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/marker"
)

// ownPrefixes start the variables that Mage and Treemark set for themselves, which checks do not get.
func ownPrefixes() []string {
	return []string{"MAGEFILE_", "TREEMARK_SHIM=", "TREEMARK_SKIP=", "TREEMARK_OBSERVE", secretVariable + "="}
}

func (m *Machine) setUpEnv() {
	m.env = slices.DeleteFunc(git.CleanEnv(os.Environ()), func(variable string) bool {
		return slices.ContainsFunc(ownPrefixes(), func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
	})
	m.env = append(m.env, "PATH="+m.searchPath())
	// A workspace file in the worktree is the same one in every worktree.
	if work := m.Getenv("GOWORK"); filepath.IsAbs(work) {
		if rel, err := filepath.Rel(m.repo.Root, work); err == nil && filepath.IsLocal(rel) {
			m.env = append(m.env, "GOWORK="+filepath.ToSlash(rel))
		}
	}
}

// Env is the environment that every check starts from.
func (m *Machine) Env() []string { return slices.Clone(m.env) }

// Getenv returns a variable of [Machine.Env].
func (m *Machine) Getenv(name string) string {
	value, _ := m.lookupEnv(name)
	return value
}

func (m *Machine) lookupEnv(name string) (string, bool) {
	for _, variable := range slices.Backward(m.env) {
		key, value, _ := strings.Cut(variable, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}

// Keyable reports whether a variable may be part of a key. The others differ
// between a shell, Mage and a hook without changing what a check finds.
func Keyable(variable string) bool {
	return !slices.Contains([]string{"PATH", "PWD", "OLDPWD", "SHLVL", "_", "GOROOT"}, variable) &&
		!strings.HasPrefix(variable, "TREEMARK_RUNNING_")
}

// variable is the value of a fact about a variable.
func (m *Machine) variable(name string) string {
	value, set := m.lookupEnv(name)
	switch {
	case !set:
		return "unset"
	case value == "" || isPublic(name):
		return marker.Hash(value)
	}
	return m.conceal(name + "=" + value)
}
