package main

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/treemark/treemark/internal/dev/gittest"
	"github.com/treemark/treemark/internal/observe"
)

// TestMain puts this binary on PATH as treemark, so real git calls real hooks.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"treemark": main}) }

// TestScenarios runs each testdata/AREA/NAME.txtar. A script starts in
// $WORK/repo, and has these commands beside testscript's own:
//
//	newrepo            make the current directory a repository with one commit
//	remote             add the bare $WORK/origin.git as origin, and push main
//	commit MESSAGE     commit everything, without hooks
//	write FILE LINE... create or replace a file
//	append FILE LINE...
//	exits CODE CMD...  run a program that must end with that exit code
//	ran WORD...        $LOG must hold exactly these words, in any order; empties it
//	await FILE         wait for a file to exist
//	sshd               start a server that ssh knows as "far"
//	address NAME       set the variable to a local address at which nothing listens
//	listen NET ADDRESS accept connections until the script ends
//
// The scripts in testdata/inputs run twice, with the tracer and without. [traced] says which.
func TestScenarios(t *testing.T) {
	t.Parallel()
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	areas, err := os.ReadDir(filepath.Join(root, "testdata"))
	if err != nil {
		t.Fatal(err)
	}
	for _, area := range areas {
		scripts, _ := filepath.Glob(filepath.Join(root, "testdata", area.Name(), "*.txtar"))
		if len(scripts) == 0 {
			continue
		}
		t.Run(area.Name(), func(t *testing.T) { runScripts(t, root, scripts, observe.Available() == nil) })
		if area.Name() == "inputs" {
			t.Run("untraced", func(t *testing.T) { runScripts(t, root, scripts, false) })
		}
	}
}

func runScripts(t *testing.T, root string, scripts []string, traced bool) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Files: scripts,
		Setup: func(env *testscript.Env) error {
			if !traced {
				env.Setenv("TREEMARK_TRACE", "off")
			}
			return setUp(env, root)
		},
		Cmds: commands(),
		Condition: func(name string) (bool, error) {
			if name == "traced" {
				return traced, nil
			}
			return condition(name)
		},
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
	})
}

func setUp(env *testscript.Env, root string) error {
	vars, err := gittest.Env(filepath.Join(env.WorkDir, "home"))
	env.Vars = append(append(env.Vars, vars...), "LOG="+filepath.Join(env.WorkDir, "log"), "TREEMARK_SOURCE="+root)
	env.Cd = filepath.Join(env.WorkDir, "repo")
	return errors.Join(err, os.MkdirAll(env.Cd, 0o777))
}

type command = func(ts *testscript.TestScript, negated bool, args []string)

func commands() map[string]command {
	all := map[string]func(*testscript.TestScript, []string){
		"newrepo": func(ts *testscript.TestScript, _ []string) {
			git(ts, "init", "-q")
			commit(ts, []string{"Start"})
		},
		"remote": func(ts *testscript.TestScript, _ []string) {
			origin := filepath.Join(ts.Getenv("WORK"), "origin.git")
			git(ts, "init", "-q", "--bare", origin)
			git(ts, "remote", "add", "origin", origin)
			git(ts, "push", "-q", "--no-verify", "-u", "origin", "main")
			git(ts, "remote", "set-head", "origin", "main")
		},
		"commit":  commit,
		"write":   func(ts *testscript.TestScript, args []string) { write(ts, os.O_TRUNC, args) },
		"append":  func(ts *testscript.TestScript, args []string) { write(ts, os.O_APPEND, args) },
		"exits":   exits,
		"ran":     ran,
		"await":   await,
		"sshd":    sshd,
		"address": address,
		"listen":  listen,
	}
	commands := map[string]command{}
	for name, run := range all {
		commands[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated {
				ts.Fatalf("%s cannot be negated", name)
			}
			run(ts, args)
		}
	}
	return commands
}

func git(ts *testscript.TestScript, args ...string) { ts.Check(ts.Exec("git", args...)) }

func commit(ts *testscript.TestScript, args []string) {
	git(ts, "add", "-A")
	git(ts, "-c", "core.hooksPath="+os.DevNull, "commit", "-q", "--allow-empty", "-m", strings.Join(args, " "))
}

func write(ts *testscript.TestScript, mode int, args []string) {
	path := ts.MkAbs(args[0])
	ts.Check(os.MkdirAll(filepath.Dir(path), 0o777))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o666)
	ts.Check(err)
	_, err = file.WriteString(strings.Join(args[1:], "\n") + "\n")
	ts.Check(errors.Join(err, file.Close()))
}

func exits(ts *testscript.TestScript, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func ran(ts *testscript.TestScript, want []string) {
	log, _ := os.ReadFile(ts.Getenv("LOG"))
	got := slices.Sorted(slices.Values(strings.Fields(string(log))))
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		ts.Fatalf("ran %q, want %q", got, want)
	}
	ts.Check(os.RemoveAll(ts.Getenv("LOG")))
}

func await(ts *testscript.TestScript, args []string) {
	for start := time.Now(); time.Since(start) < 2*time.Minute; time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(ts.MkAbs(args[0])); err == nil {
			return
		}
	}
	ts.Fatalf("%s never appeared", args[0])
}

func address(ts *testscript.TestScript, args []string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	ts.Setenv(args[0], listener.Addr().String())
	ts.Check(listener.Close())
}

func listen(ts *testscript.TestScript, args []string) {
	listener, err := net.Listen(args[0], args[1])
	ts.Check(err)
	ts.Defer(func() { _ = listener.Close() })
}
