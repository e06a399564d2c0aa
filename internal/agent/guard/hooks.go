package guard

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/setup/shims"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/internal/sys"
)

// agentHook is in every command by which an agent's host calls Treemark.
const agentHook = " agent hook"

// hostSettings lists the files in which the agents' hosts keep their hooks.
func hostSettings() []string {
	return []string{
		".claude/settings.json", ".claude/settings.local.json", ".codex/hooks.json", ".cursor/hooks.json",
		".gemini/settings.json", ".github/hooks/treemark.json",
	}
}

func (j *judge) refuseHookChange(c shell.Command, path string) {
	j.object(c, settings.GuardHooksOff, "Changing "+plaintext.QuoteIfUnsafe(path)+" may switch hooks off.",
		keepHooks+" "+leaveToUser)
}

// protectHooks judges a shell command that changes or removes what is at path.
func (j *judge) protectHooks(c shell.Command, path string) {
	// The new content is not known, so the line has to do for it.
	mentionsHooks := func() bool { return strings.Contains(strings.ToLower(j.Line), "hook") }
	// As in `ls .git/hooks/* | xargs rm`, where only the line says which files are meant.
	isFedHooks := !shell.Known(path) && slices.Contains(c.Wrappers, "xargs") && strings.Contains(j.Line, ".git/hooks")
	switch {
	case isFedHooks:
		j.refuseHookChange(c, ".git/hooks")
	case j.isGitHook(c, path), j.holdsGitHooks(c, path), isGitConfig(path) && mentionsHooks():
		j.refuseHookChange(c, path)
	case holdsAgentHooks(path), isHostSettings(path) && strings.Contains(j.Line, "disableAllHooks"):
		j.object(c, settings.GuardHooksOff, "Changing "+plaintext.QuoteIfUnsafe(path)+" may switch the agent's hooks off.",
			"Change its other settings with the file tools, whose edits can be checked.")
	}
}

// repositories returns the one where the line starts and the one where the command runs, if they exist.
func (j *judge) repositories(c shell.Command) (repos []*git.Repo) {
	for _, dir := range slices.Compact([]string{j.Dir, c.Dir}) {
		if repo := j.enclosing(dir); repo != nil {
			repos = append(repos, repo)
		}
	}
	return repos
}

// enclosing looks for a directory's repository once, since a pattern may name thousands of paths.
func (j *judge) enclosing(dir string) *git.Repo {
	repo, known := j.repos[dir]
	if !known {
		repo = git.Enclosing(dir)
		j.repos[dir] = repo
	}
	return repo
}

// isGitHook reports whether path is, or would be, a hook that git runs.
func (j *judge) isGitHook(c shell.Command, path string) bool {
	dir, name := filepath.Dir(path), strings.TrimSuffix(filepath.Base(path), shims.ChainedSuffix)
	isShimName := slices.Contains(shims.Names(), name)
	if !shell.Known(path) {
		return filepath.Base(dir) == "hooks" && (isShimName || name == "*" && strings.HasSuffix(filepath.Dir(dir), ".git"))
	}
	// Every hook of git's has a dash in its name and no dot, so git need not be asked about other files.
	if !isShimName && (!strings.Contains(name, "-") || strings.Contains(name, ".") || !shims.Runnable(path)) {
		return false
	}
	if ours, _ := shims.IsShim(path); ours && filepath.Base(filepath.Dir(dir)) == ".git" {
		return true
	}
	return slices.ContainsFunc(j.repositories(c), func(repo *git.Repo) bool { return j.hooksDir(repo) == dir })
}

// holdsGitHooks reports whether path is the hooks' directory, or one that holds it and not the whole repository.
func (j *judge) holdsGitHooks(c shell.Command, path string) bool {
	if !shell.Known(path) {
		return strings.HasSuffix(filepath.ToSlash(path), ".git/hooks")
	}
	if !isDir(path) {
		return false
	}
	return slices.ContainsFunc(j.repositories(c), func(repo *git.Repo) bool {
		if holds(path, repo.Root) || holds(path, filepath.Dir(repo.CommonDir)) {
			return false
		}
		dir := filepath.Join(repo.CommonDir, "hooks")
		config, _ := os.ReadFile(filepath.Join(repo.CommonDir, "config"))
		if strings.Contains(strings.ToLower(string(config)), "hookspath") || hasHook(path) {
			dir = j.hooksDir(repo)
		}
		return path == dir || holds(path, dir) && hasHook(dir)
	})
}

func hasHook(dir string) bool {
	return slices.ContainsFunc(shims.Names(), func(name string) bool { return sys.Exists(filepath.Join(dir, name)) })
}

func (j *judge) hooksDir(repo *git.Repo) string {
	if dir, known := j.hookDirs[repo.Root]; known {
		return dir
	}
	dir, err := shims.Dir(j.ctx(), repo)
	if err != nil {
		dir = filepath.Join(repo.CommonDir, "hooks")
	}
	j.hookDirs[repo.Root] = sys.RealPath(dir)
	return j.hookDirs[repo.Root]
}

func isGitConfig(path string) bool {
	name := filepath.Base(path)
	return name == ".gitconfig" || (name == "config" || name == "config.worktree") && isGitDir(filepath.Dir(path))
}

func isHostSettings(path string) bool {
	return slices.ContainsFunc(hostSettings(), func(file string) bool {
		return strings.HasSuffix(filepath.ToSlash(path), "/"+file)
	})
}

// HasAgentHooks reports whether the checkout at root tells an agent's host to call Treemark.
func HasAgentHooks(root string) bool {
	return slices.ContainsFunc(hostSettings(), func(file string) bool { return callsTreemark(filepath.Join(root, file)) })
}

// holdsAgentHooks reports whether path is a host's settings that call Treemark, or the directory of such.
func holdsAgentHooks(path string) bool {
	if isHostSettings(path) {
		return callsTreemark(path)
	}
	return slices.ContainsFunc(hostSettings(), func(file string) bool {
		isItsDir := strings.HasSuffix(filepath.ToSlash(path), "/"+filepath.ToSlash(filepath.Dir(file)))
		return isItsDir && callsTreemark(filepath.Join(path, filepath.Base(file)))
	})
}

func callsTreemark(settingsFile string) bool {
	text, _ := os.ReadFile(settingsFile)
	return strings.Contains(string(text), agentHook)
}

// weakensSettings reports whether a change to git's or a host's settings touches the hooks.
func (w Write) weakensSettings() bool {
	if isGitConfig(w.Path) {
		return !slices.Equal(hookSettings(w.Before), hookSettings(w.After))
	}
	if !isHostSettings(w.Path) {
		return false
	}
	before, after := strings.TrimPrefix(w.Before, "\uFEFF"), strings.TrimPrefix(w.After, "\uFEFF")
	if gjson.Get(after, "disableAllHooks").Bool() && !gjson.Get(before, "disableAllHooks").Bool() {
		return true
	}
	// A host ignores a file that it cannot parse.
	var kept []string
	if gjson.Valid(after) {
		kept = agentHooks(after)
	}
	return gjson.Valid(before) && slices.ContainsFunc(agentHooks(before), func(hook string) bool {
		return !slices.Contains(kept, hook)
	})
}

// hookSettings returns the lines of a git configuration that are about hooks.
func hookSettings(config string) (lines []string) {
	inHook := false
	for line := range strings.Lines(strings.ToLower(config)) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			inHook = strings.HasPrefix(line, "[hook")
		}
		if line != "" && inHook || strings.Contains(line, "hookspath") {
			lines = append(lines, line)
		}
	}
	return lines
}

// agentHooks describes each call of Treemark in a host's settings, by its event, matcher and command.
func agentHooks(text string) (hooks []string) {
	for event, groups := range gjson.Get(text, "hooks").Map() {
		for _, group := range groups.Array() {
			for _, handler := range append(group.Get("hooks").Array(), group) {
				if command := handler.Get("command").Str + handler.Get("bash").Str; strings.Contains(command, agentHook) {
					hooks = append(hooks, event+"\n"+group.Get("matcher").Str+"\n"+command)
				}
			}
		}
	}
	return hooks
}

// judgeHookManager refuses what makes another manager replace or remove Treemark's hooks.
func (j *judge) judgeHookManager(c shell.Command) {
	switch c.Program() {
	case "lefthook", "pre-commit", "prek", "husky", "hk":
	default:
		return
	}
	o := optionsOf(c, "help|h version|v")
	verb := append(o.Operands, "")[0]
	installs := verb == "install" || verb == "uninstall" || c.Program() == "husky" && (verb == "" || verb == "init")
	repo := git.Enclosing(c.Dir)
	if !installs || o.Has("help", "version") || repo == nil {
		return
	}
	if ours, _ := shims.IsShim(filepath.Join(j.hooksDir(repo), "pre-commit")); ours {
		j.object(c, settings.GuardHooksOff, "`"+c.Program()+"` would replace or remove Treemark's hooks.", leaveToUser)
	}
}
