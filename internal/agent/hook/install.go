package hook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/setup/scaffold"
)

const (
	settingsFile      = ".claude/settings.json"
	localSettingsFile = ".claude/settings.local.json"
)

// The installed commands are lines for sh. Each starts Treemark from PATH, or
// else from where `treemark install` put it, and ends with what to do without it.
const (
	start = `treemark=$(command -v treemark); [ -x "$treemark" ] || ` +
		`treemark="$(git rev-parse --git-common-dir 2>/dev/null)/treemark/bin/treemark"; ` +
		`if [ -x "$treemark" ]; then "$treemark" agent hook; code=$?; [ $code = 126 ] || [ $code = 127 ] || exit $code; fi; `
	missing = `treemark is missing or not executable, so the agent is not guarded. ` +
		`Run: go install ./cmd/treemark (in a clone of Treemark)`

	// publishes matches, in the event's JSON, a command that pushes or works on a pull request.
	inString  = `([^"\\]|\\.)*`
	publishes = `"command": *"(` + inString + `([^[:alnum:]_"\\]|\\.|\\u....))?` +
		`(git(` + inString + `[ -])?push|gh` + inString + ` (pr|api))([^[:alnum:]_-]|$)`

	orSay    = `echo '{"systemMessage": "` + missing + `"}'`
	orFail   = `echo '` + missing + `' >&2; exit 1`
	orRefuse = `if grep -Eq '` + publishes + `'; then echo 'No push or pull request: ` + missing +
		`' >&2; exit 2; fi; ` + orSay
	orSkip = `exit 0`
)

// A hookEntry is one of the hooks in the settings.
type hookEntry struct {
	event, matcher string
	timeout        int // in seconds
	fallback       string
}

func hookEntries() []hookEntry {
	return []hookEntry{
		{preToolUse, "Bash|PowerShell|Monitor", 60, orRefuse},
		{preToolUse, "Edit|Write|MultiEdit|NotebookEdit|SubagentHandback", 60, orSkip},
		{postToolUse, "", 120, orSkip},
		{promptSubmit, "", 30, orSkip},
		{notification, "", 10, orSkip},
		{stop, "", 600, orSay},
		{subagentStart, "", 60, orSkip},
		{subagentStop, "", 60, orSkip},
		{sessionEnd, "", 5, orSkip},
		{worktreeCreate, "", 600, orFail},
		{worktreeRemove, "", 600, orFail},
	}
}

func isInstalled(event string) bool {
	return slices.ContainsFunc(hookEntries(), func(entry hookEntry) bool { return entry.event == event })
}

type handler struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int    `json:"timeout"`
}

type matcherGroup struct {
	Matcher string    `json:"matcher,omitempty"`
	Hooks   []handler `json:"hooks"`
}

// Install adds the hooks to Claude Code's project settings, and keeps all else
// in them. It has git track that file and ignore the personal one beside it.
func Install(ctx context.Context, repo *git.Repo, editor *scaffold.Editor) error {
	before, _, err := editor.Read(settingsFile)
	if err != nil {
		return err
	}
	after, notes, err := mergeHooks(before)
	if err != nil {
		return fmt.Errorf("%s is left as it is, since %w: correct it, then run `treemark init --agents`", settingsFile, err)
	}
	editor.Notes = append(editor.Notes, notes...)
	if err := editor.Write(settingsFile, after, 0o644); err != nil {
		return err
	}
	if err := editor.Unignore(ctx, repo, settingsFile); err != nil {
		return err
	}
	return editor.Ignore(localSettingsFile)
}

// mergeHooks returns the settings with each hook present and up to date. They
// keep their order, their indentation and their line ends.
func mergeHooks(original string) (_ string, notes []string, err error) {
	text, hadBOM := strings.CutPrefix(original, "\uFEFF")
	if strings.TrimSpace(text) == "" {
		text = "{}"
	}
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
		return "", nil, fmt.Errorf("it is not valid JSON (%w)", err)
	}
	var shape struct {
		Hooks map[string][]json.RawMessage `json:"hooks"`
	}
	if json.Unmarshal([]byte(text), &shape) != nil || !gjson.Parse(text).IsObject() {
		return "", nil, errors.New(`it is not an object with a list for each event under "hooks"`)
	}
	merged := text
	creators := gjson.Get(text, "hooks."+worktreeCreate+".#.hooks|@flatten").Array()
	ownWorktrees := slices.ContainsFunc(creators, func(h gjson.Result) bool { return !isOurs(h) })
	if ownWorktrees {
		notes = append(notes, settingsFile+" has a WorktreeCreate hook already, so Treemark's worktree hooks are left out")
	}
	for _, entry := range hookEntries() {
		if ownWorktrees && strings.HasPrefix(entry.event, "Worktree") {
			continue
		}
		if merged, err = entry.mergeInto(merged); err != nil {
			return "", nil, err
		}
	}
	if merged == text {
		return original, notes, nil
	}
	var formatted bytes.Buffer
	if err := json.Indent(&formatted, []byte(strings.TrimSpace(merged)), "", indentOf(text)); err != nil {
		return "", nil, err
	}
	merged = formatted.String() + "\n"
	if strings.Contains(text, "\r\n") {
		merged = strings.ReplaceAll(merged, "\n", "\r\n")
	}
	if hadBOM {
		merged = "\uFEFF" + merged
	}
	return merged, notes, nil
}

func indentOf(text string) string {
	for line := range strings.Lines(text) {
		if rest := strings.TrimLeft(line, " \t"); rest != line && strings.HasPrefix(rest, `"`) {
			return line[:len(line)-len(rest)]
		}
	}
	return "  "
}

func isOurs(h gjson.Result) bool {
	command := h.Get("command").Str
	return strings.Contains(command, "treemark") && strings.Contains(command, " agent hook")
}

func (entry hookEntry) mergeInto(settings string) (string, error) {
	path, command := "hooks."+entry.event, start+entry.fallback
	for i, group := range gjson.Get(settings, path).Array() {
		for j, h := range group.Get("hooks").Array() {
			if group.Get("matcher").Str != entry.matcher || !isOurs(h) {
				continue
			}
			// One that the user wrote is theirs. One of an older version is brought up to date.
			if existing := h.Get("command").Str; existing == command || !strings.HasPrefix(existing, "treemark=") {
				return settings, nil
			}
			return sjson.SetRaw(settings, path+"."+strconv.Itoa(i)+".hooks."+strconv.Itoa(j)+".command", encode(command))
		}
	}
	ours := handler{Type: "command", Command: command, Timeout: entry.timeout}
	group := encode(matcherGroup{Matcher: entry.matcher, Hooks: []handler{ours}})
	if !gjson.Get(settings, path).IsArray() {
		return sjson.SetRaw(settings, path, "["+group+"]")
	}
	return sjson.SetRaw(settings, path+".-1", group)
}

// encode writes JSON in which a shell line stays readable.
func encode[T string | matcherGroup](value T) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSpace(text.String())
}
