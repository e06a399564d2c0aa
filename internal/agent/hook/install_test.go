package hook

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/afero"
	"github.com/tidwall/gjson"

	"github.com/treemark/treemark/internal/dev/gittest"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/setup/scaffold"
)

func install(t *testing.T, r *gittest.Repo) (settings string, editor *scaffold.Editor, err error) {
	t.Helper()
	editor = scaffold.NewEditor(afero.NewOsFs(), r.Dir, false)
	err = Install(t.Context(), git.Enclosing(r.Dir), editor)
	settings, _, _ = editor.Read(settingsFile)
	return settings, editor, err
}

func TestInstallKeepsWhatIsThere(t *testing.T) {
	r := gittest.Enter(t)
	const theirs = "\uFEFF{\r\n\t\"z\": 1.50,\r\n\t\"hooks\": {\"Stop\": [{\"hooks\": [{\"command\": \"a && b\"}]}],\r\n" +
		"\"WorktreeCreate\": [{\"hooks\": [{\"command\": \"wt\"}]}]},\r\n\t\"a\": \"日本\"\r\n}\r\n"
	r.Write(settingsFile, theirs)
	settings, editor, err := install(t, r)
	if err != nil || !strings.HasPrefix(settings, "\uFEFF{\r\n\t\"z\": 1.50,\r\n") || !strings.HasSuffix(settings, "\t\"a\": \"日本\"\r\n}\r\n") {
		t.Fatalf("%v\n%s", err, settings)
	}
	hooks := gjson.Get(settings, "hooks")
	if hooks.Get("Stop.0.hooks.0.command").Str != "a && b" || !isOurs(hooks.Get("Stop.1.hooks.0")) ||
		hooks.Get("WorktreeCreate.#").Int() != 1 || hooks.Get("WorktreeRemove").Exists() || len(editor.Notes) != 1 {
		t.Errorf("notes %q, settings:\n%s", editor.Notes, settings)
	}
	if _, editor, err := install(t, r); err != nil || len(editor.Changes) > 0 {
		t.Errorf("a second install gives %v, %v", err, editor.Changes)
	}
	r.Write(settingsFile, strings.ReplaceAll(settings, "code=$?", "older=$?"))
	if updated, _, _ := install(t, r); updated != settings {
		t.Errorf("an older command is not brought up to date:\n%s", updated)
	}
	for _, faulty := range []string{"{ // a comment\n}", "[]", `{"hooks": []}`, `{"hooks": {"Stop": {}}}`} {
		r.Write(settingsFile, faulty)
		if settings, _, err := install(t, r); err == nil || settings != faulty {
			t.Errorf("%s gives %v, and is now %s", faulty, err, settings)
		}
	}
}

func TestInstallSharesOnlyTheSettings(t *testing.T) {
	for ignored, want := range map[string]string{
		"":           ".claude/notes.md .claude/settings.json",
		".claude/":   ".claude/settings.json",
		".claude":    ".claude/settings.json",
		".claude/*":  ".claude/settings.json",
		".claude/**": ".claude/settings.json",
		"*.json":     ".claude/notes.md .claude/settings.json",
	} {
		r := gittest.Enter(t)
		r.Write(".gitignore", ignored+"\n")
		r.Write(localSettingsFile, "{}")
		r.Write(".claude/notes.md", "private")
		_, editor, err := install(t, r)
		if got := strings.Join(strings.Fields(r.Git("ls-files", "--others", "--exclude-standard", ".claude")), " "); err != nil || got != want || editor.Notes != nil {
			t.Errorf("ignoring %q: git sees %q, want %q (%v, %q)", ignored, got, want, err, editor.Notes)
		}
	}
}

// TestMain lets the installed commands start this binary as treemark.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "agent" {
		os.Exit(Hook(context.Background(), os.Stdin, os.Stdout, os.Stderr))
	}
	m.Run()
}

func TestCommandsAsInstalled(t *testing.T) {
	r := gittest.Enter(t)
	r.Commit("Start")
	settings, _, err := install(t, r)
	self, selfErr := os.Executable()
	if err != nil || selfErr != nil {
		t.Fatal(err, selfErr)
	}
	bin := t.TempDir()
	link := func(target, dir, name string) {
		if err := errors.Join(os.MkdirAll(dir, 0o777), os.Symlink(target, filepath.Join(dir, name))); err != nil {
			t.Fatal(err)
		}
	}
	for _, tool := range []string{"git", "grep"} {
		path, _ := exec.LookPath(tool)
		link(path, bin, tool)
	}
	run := func(command, payload string) (code int, output string) {
		cmd := r.Command("sh", "-c", command)
		cmd.Env, cmd.Stdin = append(cmd.Env, "PATH="+bin), strings.NewReader(payload)
		out, _ := cmd.CombinedOutput()
		return cmd.ProcessState.ExitCode(), string(out)
	}
	guarded := func(line string) (int, string) {
		quoted, _ := json.Marshal(line)
		return run(gjson.Get(settings, "hooks.PreToolUse.0.hooks.0.command").Str,
			`{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":`+string(quoted)+`,"description":"before git push"}}`)
	}
	check := func(state string, present bool) {
		for event, groups := range gjson.Get(settings, "hooks").Map() {
			for _, command := range groups.Get("#.hooks.0.command").Array() {
				want := 0
				if !present && strings.HasPrefix(event, "Worktree") {
					want = 1
				}
				if code, output := run(command.Str, `{"hook_event_name":"`+event+`","name":"task","worktree_path":"/no/such/worktree"}`); code != want {
					t.Errorf("%s: %s exits with %d, want %d: %s", state, event, code, want, output)
				}
			}
		}
		for line, codes := range map[string][2]int{ // without the binary, and with it
			"git push": {2, 0}, "ls\ngit -C \"a b\" push origin x": {2, 0}, "cd x&&git push": {2, 0}, "gh pr view": {2, 0}, "gh -R o/r pr merge": {2, 2},
			"ls": {0, 0}, "git status": {0, 0}, "echo digit push": {0, 0}, "git log pushed": {0, 0}, "git commit -n": {0, 2},
		} {
			code, output := guarded(line)
			if present && code != codes[1] || !present && (code != codes[0] || !strings.Contains(output, "go install")) {
				t.Errorf("%s: %q exits with %d: %s", state, line, code, output)
			}
		}
	}
	check("missing", false)
	if err := os.WriteFile(filepath.Join(bin, "treemark"), []byte("#!/bin/sh\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	check("not executable", false)
	link(self, filepath.Join(r.Dir, ".git/treemark/bin"), "treemark")
	check("where the git hooks have it", true)
	if err := errors.Join(os.Remove(filepath.Join(bin, "treemark")), os.RemoveAll(filepath.Join(r.Dir, ".git/treemark/bin"))); err != nil {
		t.Fatal(err)
	}
	link(self, bin, "treemark")
	check("on PATH", true)
}
