package agent

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// The exit codes, as the hosts read them.
const (
	exitProceed = 0
	exitFault   = 1 // the host tells the user, and goes on
	exitRefuse  = 2
)

// A reply is the hook's one decision, before it is put in a host's words. It
// cannot say "allow", which would skip the user's own permission prompt.
type reply struct {
	// refusal, if set, is why the action must not go ahead.
	refusal string
	// forAgent is context for the model, and forUser is shown to the person.
	forAgent, forUser []string
	// title is the terminal's new title, if not nil.
	title *string
	// path is the answer to WorktreeCreate.
	path string
}

// output has the keys of all the hosts. Each gets only its own.
type output struct {
	SystemMessage    string          `json:"systemMessage,omitempty"`
	TerminalSequence string          `json:"terminalSequence,omitempty"`
	Specific         *specificOutput `json:"hookSpecificOutput,omitempty"`

	CursorPermission   string `json:"permission,omitempty"`
	CursorUserMessage  string `json:"user_message,omitempty"`
	CursorAgentMessage string `json:"agent_message,omitempty"`

	CopilotDecision string `json:"permissionDecision,omitempty"`
	CopilotReason   string `json:"permissionDecisionReason,omitempty"`
}

type specificOutput struct {
	Event   string `json:"hookEventName"`
	Context string `json:"additionalContext"`
}

// write answers the host, and returns the exit code.
func (r reply) write(e *event, stdout, stderr io.Writer) int {
	var out output
	code, host := exitProceed, e.host()
	if r.refusal != "" {
		code = exitRefuse
		reason := strings.Join(append([]string{r.refusal}, r.forAgent...), "\n\n")
		fmt.Fprintln(stderr, reason)
		// These two do not show standard error to the model.
		if host == cursor && e.beforeTool() {
			out = output{CursorPermission: "deny", CursorUserMessage: reason, CursorAgentMessage: reason}
		} else if host == copilot {
			out = output{CopilotDecision: "deny", CopilotReason: reason}
		}
	} else if host == claude {
		out.SystemMessage = strings.Join(r.forUser, "\n")
		if len(r.forAgent) > 0 {
			out.Specific = &specificOutput{Event: e.Name, Context: strings.Join(r.forAgent, "\n\n")}
		}
		if r.title != nil {
			out.TerminalSequence = "\x1b]2;" + *r.title + "\a"
		}
	} else if warnings := strings.Join(r.forAgent, "\n"); host == codex || host == gemini {
		out.SystemMessage = warnings
	} else if warnings != "" {
		fmt.Fprintln(stderr, warnings)
	}
	if r.path != "" {
		fmt.Fprintln(stdout, r.path)
	} else if out != (output{}) || host == cursor { // Cursor may take silence for a failure.
		_ = json.NewEncoder(stdout).Encode(out)
	}
	return code
}
