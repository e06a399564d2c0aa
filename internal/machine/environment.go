package machine

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/marker"
)

// sessionVariables merely differ between terminals, editors, agents and CI runs. A name that
// ends in "*" is a prefix. They count only for a unit that is seen to read them, or declares them.
const sessionVariables = "" +
	// Shells and terminals.
	"TERM TERM_* TERMINFO* TERMINAL_EMULATOR COLORTERM COLORFGBG CLICOLOR* NO_COLOR FORCE_COLOR COLUMNS LINES " +
	"LS_COLORS LSCOLORS PS1 PS2 PROMPT PROMPT_COMMAND HISTFILE HISTSIZE HISTCONTROL SHELL " +
	"SHELL_SESSION_* ZDOTDIR USER_ZDOTDIR TMUX* STY WINDOW WINDOWID ZELLIJ* ITERM_* LC_TERMINAL* " +
	"KITTY_* ALACRITTY_* WEZTERM_* " +
	"GHOSTTY_* KONSOLE_* GNOME_* VTE_* WT_* STARSHIP_* ATUIN_* DIRENV_* __MISE_* " +
	// Logins and desktops.
	"SSH_* GPG_TTY DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_* DESKTOP_* GIO_* XDG_SESSION_* XDG_CURRENT_DESKTOP " +
	"XDG_SEAT XDG_VTNR XDG_ACTIVATION_TOKEN SESSION_MANAGER SECURITYSESSIONID XPC_* __CF* COMMAND_MODE WSL_INTEROP " +
	"INVOCATION_ID JOURNAL_STREAM SYSTEMD_EXEC_PID MANAGERPID " +
	// Editors, and what they and make tell the commands that they start.
	"EDITOR VISUAL PAGER LESS* BROWSER VSCODE_* ELECTRON_* CHROME_DESKTOP ORIGINAL_XDG_CURRENT_DESKTOP CURSOR_* ZED_* " +
	"IDEA_* INTELLIJ_* JETBRAINS_* NVIM* VIM* MYVIMRC INSIDE_EMACS GIT_ASKPASS GIT_PAGER GIT_TERMINAL_PROMPT " +
	"GIT_OPTIONAL_LOCKS GIT_SEQUENCE_EDITOR GIT_MERGE_AUTOEDIT GIT_TRACE* GITHEAD_* " +
	"MAKEFLAGS MAKELEVEL MAKE_TERM* MFLAGS " +
	// Agents.
	"CLAUDECODE CLAUDE_* CODEX_* GEMINI_CLI* COPILOT_* AI_AGENT TREEMARK_* " +
	// CI runs.
	"RUNNER_* ACTIONS_* GITHUB_RUN_* GITHUB_SHA GITHUB_JOB GITHUB_WORKFLOW* GITHUB_ACTION GITHUB_ACTION_* GITHUB_ACTOR* " +
	"GITHUB_TRIGGERING_ACTOR GITHUB_ENV GITHUB_OUTPUT GITHUB_PATH GITHUB_STATE GITHUB_STEP_SUMMARY GITHUB_EVENT_PATH"

// gitShellVariables are set by Git for Windows on the way to a hook, and not in other terminals.
const gitShellVariables = " HOME TMPDIR MSYS* MINGW_* EXEPATH PLINK_PROTOCOL LC_CTYPE ORIGINAL_*"

var sessionPatterns = sync.OnceValue(func() []string {
	if runtime.GOOS == "windows" {
		return strings.Fields(sessionVariables + gitShellVariables)
	}
	return strings.Fields(sessionVariables)
})

func isSessionVariable(name string) bool {
	for _, pattern := range sessionPatterns() {
		prefix, isPrefix := strings.CutSuffix(pattern, "*")
		if name == pattern || isPrefix && strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// isShellName reports whether a variable survives a shell, as it must on its way to a hook.
func isShellName(name string) bool {
	const allowed = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789"
	return name != "" && strings.Trim(name, allowed) == "" && (name[0] < '0' || name[0] > '9')
}

// Ignores reports whether one of the patterns of an ignore_env matches a variable.
func Ignores(patterns []string, variable string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return glob.Exactly(pattern, variable) })
}

// EnvironmentRef names the fact about all variables but the ignored ones and those of the session.
func EnvironmentRef(ignored []string) marker.Ref {
	return marker.Ref{Kind: marker.Environment, Name: strings.Join(ignored, "\n")}
}

// variablesOf returns the variables that a fact of kind Environment covers here, in order.
func (m *Machine) variablesOf(factName string) (names []string) {
	ignored := strings.Split(factName, "\n")
	for _, variable := range m.env {
		name, _, _ := strings.Cut(variable, "=")
		if runtime.GOOS == "windows" {
			name = strings.ToUpper(name) // Case does not matter there, and git's shell changes it.
		}
		if isShellName(name) && Keyable(name) && !isSessionVariable(name) && !Ignores(ignored, name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// resolveEnvironment lists a digest for each variable, so that a miss can name the one that differs.
func resolveEnvironment(_ context.Context, m *Machine, factName string) (string, error) {
	const digestSize = 16
	var entries []string
	for _, name := range m.variablesOf(factName) {
		entries = append(entries, name+"="+m.variable(name)[:digestSize])
	}
	return strings.Join(entries, ","), nil
}

func parseEnvironment(value string) map[string]string {
	digests := map[string]string{}
	for entry := range strings.SplitSeq(value, ",") {
		if name, digest, found := strings.Cut(entry, "="); found {
			digests[name] = digest
		}
	}
	return digests
}

// differingKeys lists the keys that have another value, or none, in one of two maps.
func differingKeys(a, b map[string]string) []string {
	all := slices.Concat(slices.Collect(maps.Keys(a)), slices.Collect(maps.Keys(b)))
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(name string) bool { return a[name] == b[name] })
}

func describeEnvironment(then, now marker.Fact) string {
	names := differingKeys(parseEnvironment(then.Value), parseEnvironment(now.Value))
	const shown = 3
	switch {
	case len(names) == 1:
		return "the variable " + names[0] + " changed (if it never matters, list it in ignore_env)"
	case len(names) > shown+1:
		names = append(names[:shown], plaintext.Count(len(names)-shown, "other"))
	}
	return "the variables " + plaintext.List(names) + " changed (list those that never matter in ignore_env)"
}
