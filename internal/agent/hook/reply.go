package hook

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

// add merges another part of the answer into r.
func (r *reply) add(other reply) {
	r.refusal = strings.TrimSpace(r.refusal + "\n\n" + other.refusal)
	r.forAgent = append(r.forAgent, other.forAgent...)
	r.forUser = append(r.forUser, other.forUser...)
}

// output has the keys of all the hosts. Each gets only its own.
type output struct {
	SystemMessage    string          `json:"systemMessage,omitempty"`
	TerminalSequence string          `json:"terminalSequence,omitempty"`
	Specific         *specificOutput `json:"hookSpecificOutput,omitempty"`

	CursorPermission   string `json:"permission,omitempty"`
	CursorUserMessage  string `json:"user_message,omitempty"`
	CursorAgentMessage string `json:"agent_message,omitempty"`

	CopilotContext    string `json:"additionalContext,omitempty"`
	CopilotPermission string `json:"permissionDecision,omitempty"`
	CopilotDenial     string `json:"permissionDecisionReason,omitempty"`
	CopilotDecision   string `json:"decision,omitempty"`
	CopilotReason     string `json:"reason,omitempty"`
}

type specificOutput struct {
	Event   string `json:"hookEventName"`
	Context string `json:"additionalContext"`
}

// write answers the host, and returns the exit code.
func (r reply) write(e *event, stdout, stderr io.Writer) int {
	out, code := r.remarks(e), exitProceed
	if r.refusal != "" {
		reason := strings.Join(append([]string{r.refusal}, r.forAgent...), "\n\n")
		fmt.Fprintln(stderr, reason)
		out, code = denial(e, reason), exitRefuse
	}
	if r.path != "" {
		fmt.Fprintln(stdout, r.path)
	} else if out != (output{}) || e.host() == cursor { // Cursor may take silence for a failure.
		_ = json.NewEncoder(stdout).Encode(out)
	}
	return code
}

// denial repeats a refusal for the hosts that do not show standard error to the model.
func denial(e *event, reason string) output {
	switch host := e.host(); {
	case host == cursor && e.beforeTool():
		return output{CursorPermission: "deny", CursorUserMessage: reason, CursorAgentMessage: reason}
	case host == copilot && e.beforeTool():
		return output{CopilotPermission: "deny", CopilotDenial: reason}
	case host == copilot:
		return output{CopilotDecision: "block", CopilotReason: reason}
	}
	return output{}
}

// remarks is the answer that lets the action go ahead.
func (r reply) remarks(e *event) (out output) {
	forAgent, forUser := strings.Join(r.forAgent, "\n\n"), strings.Join(r.forUser, "\n")
	switch e.host() {
	case gemini: // Before a tool, it has no way to tell the model.
		out.SystemMessage = forAgent
	case cursor:
		out.CursorAgentMessage, out.CursorUserMessage = forAgent, forUser
	case copilot:
		out.CopilotContext, out.SystemMessage = forAgent, forUser
	case claude:
		out.SystemMessage = forUser
		if forAgent != "" {
			out.Specific = &specificOutput{Event: e.Name, Context: forAgent}
		}
		if r.title != nil {
			out.TerminalSequence = "\x1b]2;" + *r.title + "\a"
		}
	}
	return out
}
