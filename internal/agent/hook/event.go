package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/shell"
)

// An event is the payload that a host writes to the hook. It has Claude Code's
// fields, and the few in which the other hosts differ.
type event struct {
	Name      string          `json:"hook_event_name"`
	Session   string          `json:"session_id"`
	Dir       string          `json:"cwd"`
	Tool      string          `json:"tool_name"`
	ToolInput json.RawMessage `json:"tool_input"`

	BackgroundTasks []json.RawMessage `json:"background_tasks"`
	StopHookActive  bool              `json:"stop_hook_active"`
	Notification    string            `json:"notification_type"`
	WorktreeName    string            `json:"name"`
	WorktreePath    string            `json:"worktree_path"`

	AgentID     string `json:"agent_id"`
	AgentType   string `json:"agent_type"`
	LastMessage string `json:"last_assistant_message"`

	CursorVersion string          `json:"cursor_version"`
	CursorCommand *string         `json:"command"`
	CursorRoots   []string        `json:"workspace_roots"`
	CopilotTool   string          `json:"toolName"`
	CopilotInput  json.RawMessage `json:"toolArgs"`
	CopilotTime   json.RawMessage `json:"timestamp"`
}

// toolInput holds the arguments of the tools that the hook knows.
type toolInput struct {
	Command *string `json:"command"`
	// The hosts that let a command name its directory each have their own word for it.
	DirPath          string `json:"dir_path"`
	WorkingDirectory string `json:"working_directory"`

	FilePath     string  `json:"file_path"`
	NotebookPath string  `json:"notebook_path"`
	Content      *string `json:"content"`
	replacement
	Edits []replacement `json:"edits"`
	// Copilot CLI gives its file tools Claude Code's names, but not their arguments.
	CopilotPath    string  `json:"path"`
	CopilotContent *string `json:"file_text"`
	CopilotOld     string  `json:"old_str"`
	CopilotNew     string  `json:"new_str"`

	Message string `json:"message"`
}

type replacement struct {
	Old string `json:"old_string"`
	New string `json:"new_string"`
	All bool   `json:"replace_all"`
}

// The events that the hook acts on.
const (
	preToolUse     = "PreToolUse"
	postToolUse    = "PostToolUse"
	sessionStart   = "SessionStart"
	promptSubmit   = "UserPromptSubmit"
	notification   = "Notification"
	stop           = "Stop"
	sessionEnd     = "SessionEnd"
	subagentStart  = "SubagentStart"
	subagentStop   = "SubagentStop"
	worktreeCreate = "WorktreeCreate"
	worktreeRemove = "WorktreeRemove"
)

// A host is a program that runs a coding agent.
type host int

const (
	claude host = iota // and Codex CLI, which speaks as it does
	cursor
	gemini
	copilot
)

func (e *event) host() host {
	switch {
	case e.CursorVersion != "", e.Name == "beforeShellExecution", e.Name == "preToolUse":
		return cursor
	case e.Name == "BeforeTool":
		return gemini
	case e.CopilotTool != "", e.CopilotTime != nil: // It also runs Claude Code's hooks, with that one's names.
		return copilot
	}
	return claude
}

// beforeTool reports whether the host is asking if a tool may run. Copilot CLI does not name its events.
func (e *event) beforeTool() bool {
	return slices.Contains([]string{preToolUse, "preToolUse", "BeforeTool", "beforeShellExecution", ""}, e.Name)
}

// afterTool reports whether a tool has already run, so that there is nothing left to guard.
func (e *event) afterTool() bool {
	name := strings.ToLower(e.Name)
	return strings.HasPrefix(name, "post") || strings.HasPrefix(name, "after")
}

func (e *event) runsCommand() bool {
	shells := []string{"Bash", "PowerShell", "Monitor", "Shell", "run_shell_command", "bash", "powershell"}
	return e.CursorCommand != nil || e.Name == "beforeShellExecution" ||
		slices.Contains(shells, cmp.Or(e.Tool, e.CopilotTool))
}

func (e *event) editsFile() bool {
	return slices.Contains([]string{"Write", "Edit", "MultiEdit", "NotebookEdit", patchTool}, e.Tool)
}

// input decodes the tool's arguments, which may come as an object or as JSON in a string.
func (e *event) input() (input toolInput, err error) {
	raw := e.ToolInput
	if raw == nil {
		raw = e.CopilotInput
	}
	if raw == nil {
		if e.CursorCommand == nil {
			err = errors.New("the event lacks the tool's input")
		}
		return toolInput{Command: e.CursorCommand}, err
	}
	var text string
	if json.Unmarshal(raw, &text) == nil {
		raw = []byte(text)
	}
	if err := json.Unmarshal(raw, &input); err != nil {
		return input, fmt.Errorf("the tool's input cannot be read: %w", err)
	}
	if input.CopilotPath != "" {
		input.FilePath, input.Content = input.CopilotPath, input.CopilotContent
		input.Old, input.New = input.CopilotOld, input.CopilotNew
	}
	return input, nil
}

// workDir is the absolute path of the directory that the agent is in.
func (e *event) workDir() string {
	here, _ := os.Getwd()
	return shell.Join(here, cmp.Or(e.Dir, append(e.CursorRoots, ".")[0]))
}

// project returns the checkout in which the session began, or nil.
func (e *event) project() *git.Repo {
	return git.Enclosing(cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), e.workDir()))
}

// inProject reports whether a worktree belongs to the repository in which the
// session began. The user has trusted no other one's commands, such as a clone's.
func (e *event) inProject(repo *git.Repo) bool {
	project := e.project()
	return project != nil && project.CommonDir == repo.CommonDir
}

// file is the absolute path of the file that an edit is about.
func (e *event) file(input toolInput) string {
	return shell.Join(e.workDir(), filepath.FromSlash(cmp.Or(input.FilePath, input.NotebookPath)))
}
