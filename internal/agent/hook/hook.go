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

type eventHandler = func(context.Context, *event) (reply, error)

func serve(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer, handle eventHandler) (code int) {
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
	if e.beforeTool() && !e.editsFile() && e.Tool != handBackTool &&
		(len(payload) > maxEvent || guard.NamesGuarded(text)) {
		reason := fmt.Sprintf("Treemark could not check this command, so it has not run: %v. "+
			"Try a simpler one, or ask the user to run `treemark doctor`.", err)
		return reply{refusal: reason}.write(e, stdout, stderr)
	}
	fmt.Fprintln(stderr, "treemark:", err)
	return exitFault
}

func handle(ctx context.Context, e *event) (reply, error) {
	repo := git.Enclosing(e.workDir())
	r, err := dispatch(ctx, e, repo)
	if repo == nil {
		return r, err
	}
	noteFired(repo)
	if err == nil && (e.Name == sessionStart || e.Name == promptSubmit || e.beforeTool() && e.runsCommand()) {
		r.add(noteMissingHooks(ctx, e, repo))
	}
	return r, err
}

// dispatch answers an event. The agent's directory is in repo, or else that is nil.
func dispatch(ctx context.Context, e *event, repo *git.Repo) (reply, error) {
	switch {
	case e.beforeTool() && e.runsCommand():
		return beforeCommand(ctx, e)
	case e.Name == "" && e.CopilotTool != "":
		return reply{}, nil
	case e.Name == "":
		return reply{}, errors.New("the event has no hook_event_name: `treemark agent hook` is for a coding agent to call")
	case e.Name == preToolUse && e.editsFile():
		return beforeEdit(ctx, e)
	case e.Name == worktreeCreate, e.Name == worktreeRemove:
		return onWorktree(ctx, e)
	case e.Name == subagentStart, e.Name == subagentStop, e.Tool == handBackTool:
		return onSubagent(ctx, e, repo)
	case isInstalled(e.Name):
		return onProgress(ctx, e, repo)
	case !e.afterTool() && e.runsCommand():
		return reply{}, fmt.Errorf("the event %q is unknown, so its command was not checked: "+
			"see docs/agents.md for the events to hook", e.Name)
	}
	return reply{}, nil
}

// onProgress answers the events that mark the steps of a turn.
func onProgress(ctx context.Context, e *event, repo *git.Repo) (r reply, err error) {
	switch {
	case e.Name == postToolUse && e.editsFile():
		r = afterEdit(ctx, e)
	case e.Name == stop:
		r, err = onStop(ctx, e)
	case e.Name == promptSubmit && repo != nil:
		beginTurn(ctx, e, repo)
	}
	if repo == nil {
		return r, err
	}
	cfg, configErr := settings.OnDisk(repo.Root)
	if configErr != nil && e.Name == promptSubmit { // Once a turn is enough to hear of it.
		return r, configErr
	}
	if configErr == nil && cfg.Agent.ShowState && r.refusal == "" {
		r.title = showState(ctx, e, repo)
	}
	return r, err
}
