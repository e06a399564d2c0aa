package git

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// plainOutput makes git speak English, leave the index alone when reading,
// and show objects as they are pushed, not as refs/replace presents them.
var plainOutput = []string{"LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_NO_REPLACE_OBJECTS=1"}

// isRedirect reports whether a variable holds a path relative to another
// directory than ours, or changes what our arguments mean.
func isRedirect(name string) bool {
	switch name {
	case "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_DIFF_OPTS", "GIT_EXTERNAL_DIFF",
		"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS":
		return true
	}
	return false
}

// isLocal covers `git rev-parse --local-env-vars`, and the variables that git
// adds for a commit's hooks. Git never sets GIT_CONFIG_COUNT, so that is the user's.
func isLocal(name string) bool {
	switch name {
	case "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG",
		"GIT_CONFIG_PARAMETERS", "GIT_GRAFT_FILE", "GIT_IMPLICIT_WORK_TREE", "GIT_INTERNAL_SUPER_PREFIX",
		"GIT_NO_REPLACE_OBJECTS", "GIT_OBJECT_DIRECTORY", "GIT_REPLACE_REF_BASE", "GIT_SHALLOW_FILE",
		"GIT_EXEC_PATH", "GIT_EDITOR", "GIT_REFLOG_ACTION", "GIT_NAMESPACE":
		return true
	}
	return isRedirect(name)
}

// CleanEnv returns env without what git adds for a hook. A program started
// with it cannot reach the user's repository by accident.
func CleanEnv(env []string) []string {
	var execPath string
	var committing bool
	for _, v := range env {
		if dir, ok := strings.CutPrefix(v, "GIT_EXEC_PATH="); ok {
			execPath = filepath.Clean(dir)
		}
		committing = committing || strings.HasPrefix(v, "GIT_INDEX_FILE=")
	}
	env = without(env, func(name string) bool {
		return isLocal(name) || committing && strings.HasPrefix(name, "GIT_AUTHOR_")
	})
	for i, v := range env {
		name, value, _ := strings.Cut(v, "=")
		if execPath == "" || !strings.EqualFold(name, "PATH") {
			continue
		}
		// Git adds its directory once for each alias or command on the way to the hook.
		dirs := filepath.SplitList(value)
		for len(dirs) > 0 && strings.EqualFold(filepath.Clean(dirs[0]), execPath) {
			dirs = dirs[1:]
		}
		env[i] = name + "=" + strings.Join(dirs, string(os.PathListSeparator))
	}
	return env
}

func without(env []string, drop func(name string) bool) []string {
	return slices.DeleteFunc(slices.Clone(env), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return drop(name)
	})
}
