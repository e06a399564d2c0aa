// Package hook answers the hook events of coding agents, and installs those hooks.
//
// Whatever goes wrong, two things hold: a command that the rules may cover is
// not let through in silence, and the agent is never left unable to act or to stop.
package hook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/tidwall/gjson"

	"github.com/treemark/treemark/internal/agent/guard"
	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/git"
)

// maxEvent leaves room for the largest file that an agent writes in one call.
const maxEvent = 32 << 20

// Hook reads one event, answers it, and returns the exit code.
func Hook(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) int {
	return serve(ctx, stdin, stdout, stderr, handle)
}

func serve(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer, handle func(context.Context, *event) (reply, error)) (code int) {
	var e event
	payload, err := io.ReadAll(io.LimitReader(stdin, maxEvent+1))
	payload = bytes.TrimPrefix(payload, []byte("\uFEFF"))
	// Left to itself a panic exits with 2, which would block every tool and every stop.
	defer func() {
		if cause := recover(); cause != nil {
			code = fail(&e, payload, fmt.Errorf("an internal error (%v)", cause), stdout, stderr)
		}
	}()
	if len(payload) > maxEvent {
		err = errors.New("the event is larger than 32 MiB")
	} else if err == nil {
		err = json.Unmarshal(payload, &e)
	}
	if err != nil {
		e.Name = gjson.GetBytes(payload, "hook_event_name").Str
		return fail(&e, payload, fmt.Errorf("unreadable event: %w", err), stdout, stderr)
	}
	r, err := handle(ctx, &e)
	if err != nil {
		return fail(&e, payload, err, stdout, stderr)
	}
	return r.write(&e, stdout, stderr)
}

// fail refuses only what may be a guarded command. Any other fault is shown, and the host goes on.
func fail(e *event, payload []byte, err error, stdout, stderr io.Writer) int {
	text := string(payload)
	if input, err := e.input(); err == nil && input.Command != nil {
		text = *input.Command
	}
	if e.beforeTool() && !e.editsFile() && e.Tool != handBackTool && (len(payload) > maxEvent || guard.NamesGuarded(text)) {
		reason := fmt.Sprintf("Treemark could not check this command, so it has not run: %v. Try a simpler one, or ask the user to run `treemark doctor`.", err)
		return reply{refusal: reason}.write(e, stdout, stderr)
	}
	fmt.Fprintln(stderr, "treemark:", err)
	return exitFault
}

func handle(ctx context.Context, e *event) (reply, error) {
	repo := git.Enclosing(e.workDir())
	if repo != nil {
		noteFired(repo)
	}
	switch {
	case e.beforeTool() && e.runsCommand():
		return beforeCommand(ctx, e)
	case e.Name == "":
		if e.CopilotTool != "" {
			return reply{}, nil
		}
		return reply{}, errors.New("the event has no hook_event_name: `treemark agent hook` is for a coding agent to call")
	case e.Name == preToolUse && e.editsFile():
		return beforeEdit(ctx, e)
	case e.Name == worktreeCreate, e.Name == worktreeRemove:
		return onWorktree(ctx, e)
	case e.Name == subagentStart, e.Name == subagentStop, e.Tool == handBackTool:
		return onSubagent(ctx, e, repo)
	}
	if !e.afterTool() && !isInstalled(e.Name) && e.runsCommand() {
		return reply{}, fmt.Errorf("the event %q is unknown, so its command was not checked: see docs/agents.md for the events to hook", e.Name)
	}
	var r reply
	if e.Name == postToolUse && e.editsFile() {
		r = afterEdit(ctx, e)
	}
	if repo == nil || !isInstalled(e.Name) {
		return r, nil
	}
	cfg, err := settings.OnDisk(repo.Root)
	if err != nil {
		if e.Name == postToolUse || e.Name == preToolUse {
			return r, nil // Once a turn is enough to hear of it.
		}
		return r, err
	}
	switch {
	case cfg.Agent.OnStop == settings.StopOff:
	case e.Name == promptSubmit && e.inProject(repo):
		beginTurn(ctx, e)
	case e.Name == stop && e.inProject(repo):
		r, err = onStop(ctx, e, cfg)
	}
	if cfg.Agent.ShowState && r.refusal == "" {
		r.title = showState(ctx, e, repo)
	}
	return r, err
}
