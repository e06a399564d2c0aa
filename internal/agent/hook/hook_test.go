package hook

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/treemark/treemark/internal/dev/gittest"
	"github.com/treemark/treemark/internal/git"
)

func send(t *testing.T, payload string, handler func(context.Context, *event) (reply, error)) (code int, stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	code = serve(t.Context(), strings.NewReader(payload), &out, &errs, handler)
	return code, out.String(), errs.String()
}

func TestHosts(t *testing.T) {
	r := gittest.Enter(t)
	t.Chdir(r.Dir)
	r.Write("treemark.toml", "[agent.rules]\namend = 'warn'\n")
	const nested = "hookSpecificOutput.additionalContext"
	for _, host := range []struct{ name, payload, reasonAt, warningAt, silence string }{
		{"Claude Code", `{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"LINE"}}`, "", nested, ""},
		{"Monitor", `{"hook_event_name":"PreToolUse","tool_name":"Monitor","tool_input":{"command":"LINE"}}`, "", nested, ""},
		{"Codex CLI", `{"hook_event_name":"PreToolUse","turn_id":"1","tool_name":"Bash","tool_input":{"command":"LINE"}}`, "", nested, ""},
		{"Gemini CLI", `{"hook_event_name":"BeforeTool","timestamp":"","tool_name":"run_shell_command","tool_input":{"command":"LINE"}}`, "", "systemMessage", ""},
		{"Cursor", `{"hook_event_name":"beforeShellExecution","command":"LINE"}`, "agent_message", "agent_message", "{}\n"},
		{"Cursor's Shell", "\uFEFF" + `{"hook_event_name":"preToolUse","cursor_version":"2","cwd":"","tool_name":"Shell","tool_input":{"command":"LINE"}}`, "agent_message", "agent_message", "{}\n"},
		{"Copilot CLI", `{"timestamp":1,"toolName":"bash","toolArgs":{"command":"LINE"}}`, "permissionDecisionReason", "additionalContext", ""},
		{"Copilot CLI's string", `{"toolName":"bash","toolArgs":"{\"command\":\"LINE\"}"}`, "permissionDecisionReason", "additionalContext", ""},
		{"Copilot CLI as Claude Code", `{"hook_event_name":"PreToolUse","timestamp":"","tool_name":"Bash","tool_input":{"command":"LINE"}}`, "permissionDecisionReason", "additionalContext", ""},
	} {
		if code, stdout, _ := send(t, strings.Replace(host.payload, "LINE", "git commit --amend", 1), handle); code != 0 || !strings.Contains(gjson.Get(stdout, host.warningAt).Str, "[amend]") {
			t.Errorf("%s: a warning gives %d, %q", host.name, code, stdout)
		}
		code, stdout, stderr := send(t, strings.Replace(host.payload, "LINE", "git push -f", 1), handle)
		if code != 2 || !strings.Contains(stderr, "[force-push]") || host.reasonAt != "" && gjson.Get(stdout, host.reasonAt).Str+"\n" != stderr {
			t.Errorf("%s: a force push gives %d, %q, %q", host.name, code, stdout, stderr)
		}
		if code, stdout, stderr := send(t, strings.Replace(host.payload, "LINE", "git status", 1), handle); code != 0 || stdout != host.silence || stderr != "" {
			t.Errorf("%s: git status gives %d, %q, %q", host.name, code, stdout, stderr)
		}
	}
	if _, fired := LastFired(git.Enclosing(r.Dir)); !fired {
		t.Error("the hook's firing is not on record")
	}
}

func TestWhereTheCommandRuns(t *testing.T) {
	r := gittest.Enter(t)
	r.Commit("Start")
	t.Chdir(r.Dir)
	r.Git("worktree", "add", "-q", "../dirty")
	r.Write("../dirty/new.txt", "work\n")
	for payload, want := range map[string]int{
		`{"hook_event_name":"BeforeTool","tool_name":"run_shell_command","tool_input":{"command":"git clean -f"}}`:                       0,
		`{"hook_event_name":"BeforeTool","tool_name":"run_shell_command","tool_input":{"command":"git clean -f","dir_path":"../dirty"}}`: 2,
		`{"hook_event_name":"PreToolUse","cwd":"../dirty","tool_name":"Bash","tool_input":{"command":"git clean -f"}}`:                   2,
		`{"hook_event_name":"PreToolUse","turn_id":"1","tool_name":"Bash","tool_input":{"command":"git clean -f"}}`:                      0,
		`{"hook_event_name":"PreToolUse","turn_id":"1","tool_name":"apply_patch","tool_input":{"command":"git push -f"}}`:                0,
	} {
		if code, _, stderr := send(t, payload, handle); code != want {
			t.Errorf("%s gives %d, want %d: %s", payload, code, want, stderr)
		}
	}
}

func TestFaults(t *testing.T) {
	r := gittest.Enter(t)
	t.Chdir(r.Dir)
	panics := func(context.Context, *event) (reply, error) { panic("a bug") }
	const bash = `{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":`
	for _, c := range []struct {
		name, payload string
		handler       func(context.Context, *event) (reply, error)
		want          int
	}{
		{"nothing", "", handle, 1},
		{"no event", "{}", handle, 1},
		{"a cut-off command", bash + `{"command":"ls\ngit push --fo`, handle, 2},
		{"a cut-off stop", `{"hook_event_name":"Stop","last_assistant_message":"I ran git push`, handle, 1},
		{"a command that is a list", bash + `{"command":["git","push","-f"]}}`, handle, 2},
		{"a command under another key", bash + `{"cmd":"git push -f"}}`, handle, 2},
		{"no input", bash + `null}`, handle, 1},
		{"too large a command", bash + `{"command":"` + strings.Repeat("x", maxEvent) + `"}}`, handle, 2},
		{"too large a stop", `{"hook_event_name":"Stop","x":"` + strings.Repeat("x", maxEvent) + `"}`, handle, 1},
		{"deep JSON", bash + strings.Repeat("[", 100_000) + `"git push"`, handle, 2},
		{"an unknown event", `{"hook_event_name":"PreCompact"}`, handle, 0},
		{"an unknown event with a command", `{"hook_event_name":"BeforeBash","tool_name":"Bash","tool_input":{"command":"git push -f"}}`, handle, 1},
		{"another host's event after a command", `{"hook_event_name":"AfterTool","tool_name":"run_shell_command","tool_input":{"command":"git push"}}`, handle, 0},
		{"an unknown tool", `{"hook_event_name":"PreToolUse","tool_name":"Read","tool_input":{}}`, handle, 0},
		{"a panic on a guarded command", bash + `{"command":"git push"}}`, panics, 2},
		{"a panic on another command", bash + `{"command":"ls"},"cwd":"/home/git"}`, panics, 1},
		{"a panic on an edit", `{"hook_event_name":"PreToolUse","tool_name":"Write","tool_input":{"content":"git"}}`, panics, 1},
		{"a panic on a stop", `{"hook_event_name":"Stop","last_assistant_message":"git"}`, panics, 1},
		{"a panic on a worktree", `{"hook_event_name":"WorktreeRemove"}`, panics, 1},
	} {
		if code, _, stderr := send(t, c.payload, c.handler); code != c.want || (stderr == "") != (code == 0) {
			t.Errorf("%s gives %d, want %d: %.200s", c.name, code, c.want, stderr)
		}
	}
}

func TestHarmlessCommandsStartNoGit(t *testing.T) {
	r := gittest.Enter(t)
	t.Chdir(r.Dir)
	r.Write("bin/git", "#!/bin/sh\n: >'"+r.Dir+"/started'\nexit 1\n")
	if err := os.Chmod("bin/git", 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", r.Dir+"/bin")
	for _, line := range []string{"ls", "git status && git add -A && git commit -m x", "git push --force", "gh pr merge", "git reset --hard"} {
		send(t, `{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"`+line+`"}}`, handle)
		if _, err := os.Stat("started"); (err == nil) != (line == "git reset --hard") {
			t.Errorf("%s: git started is %t", line, err == nil)
		}
	}
}
