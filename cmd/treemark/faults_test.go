//go:build unix

package main

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/treemark/treemark/internal/dev/gittest"
)

var (
	faults    = flag.Int("faults", 15, "how many times TestKill and TestDamage each strike")
	faultSeed = flag.Uint64("seed", 1, "the seed of the faults")
)

// A victim is a repository with staged, unstaged, untracked and stashed work.
// Its checks pass unless data.txt says BAD.
type victim struct {
	*gittest.Repo
	t      *testing.T
	random *rand.Rand
}

const victimTest = `package m

import (
	"os"
	"strings"
	"testing"
)

func Test(t *testing.T) {
	if data, _ := os.ReadFile("data.txt"); strings.Contains(string(data), "BAD") {
		t.Fail()
	}
}
`

func newVictim(t *testing.T) *victim {
	t.Parallel()
	v := &victim{Repo: gittest.New(t), t: t, random: rand.New(rand.NewPCG(*faultSeed, 0))}
	v.Write("go.mod", "module m\n\ngo 1.22\n")
	v.Write("m_test.go", victimTest)
	v.Write("data.txt", "good")
	v.Write("treemark.toml", "[checks.data]\nrun = '! grep -s BAD data.txt'\n")
	v.Commit("Start")
	v.Write("data.txt", "stashed")
	v.Git("stash", "-q")
	v.Write("staged.txt", "staged")
	v.Git("add", "staged.txt")
	v.Write("staged.txt", "unstaged")
	v.Write("untracked.txt", "untracked")
	return v
}

// step gives the repository a tree that it never had, and returns the exit code it deserves.
func (v *victim) step() (code int) {
	code = v.random.IntN(2)
	v.Write("data.txt", fmt.Sprint([]string{"good", "BAD"}[code], v.random.Int()))
	v.Git("add", "data.txt")
	return code
}

func (v *victim) expect(code int, args ...string) {
	v.t.Helper()
	cmd := v.Command("treemark", args...)
	if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != code {
		v.t.Fatalf("treemark %q ended with %v, want %d:\n%s", args, cmd.ProcessState, code, out)
	}
}

// state is all that is the user's.
func (v *victim) state() map[string]string {
	state := map[string]string{"refs": v.Git("for-each-ref")}
	entries, _ := os.ReadDir(v.Dir)
	for _, entry := range entries {
		name := entry.Name()
		if name == ".git" {
			name = ".git/index"
		}
		content, _ := os.ReadFile(filepath.Join(v.Dir, name))
		state[name] = string(content)
	}
	return state
}

// during runs treemark, strikes at a random moment of the time that it usually
// takes, and returns its exit code.
func (v *victim) during(usual time.Duration, strike func(pid int), args ...string) int {
	cmd := v.Command("treemark", args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		v.t.Fatal(err)
	}
	time.Sleep(time.Duration(v.random.Float64() * float64(usual)))
	strike(cmd.Process.Pid)
	hang := time.AfterFunc(2*time.Minute, func() { _ = cmd.Process.Kill() })
	_ = cmd.Wait()
	if !hang.Stop() {
		v.t.Fatalf("treemark %q hung", args)
	}
	return cmd.ProcessState.ExitCode()
}

// kill kills a process, or its whole group.
func (v *victim) kill(pid int) {
	_ = syscall.Kill([]int{pid, -pid}[v.random.IntN(2)], syscall.SIGKILL)
}

func TestKill(t *testing.T) {
	v := newVictim(t)
	const userHook, ugly, pretty = "#!/bin/sh\n# the user's own\n", "package  m\n", "package m\n"
	hook := filepath.Join(v.Dir, ".git", "hooks", "pre-commit")
	usual := map[string]time.Duration{}
	landed := 0
	commands := []string{"ci", "hook pre-commit", "fix", "install", "init"}
	for i := -len(commands); i < *faults; i++ {
		line := commands[(i+len(commands))%len(commands)]
		args, code := strings.Fields(line), v.step()
		switch line {
		case "fix":
			v.Write("a.go", ugly)
			v.Write("b.go", ugly)
			code = 0
		case "install", "init":
			v.expect(0, "uninstall")
			if code = 0; os.WriteFile(hook, []byte(userHook), 0o755) != nil {
				t.Fatal("cannot write the hook")
			}
		}
		if start := time.Now(); i < 0 { // The first round is not killed, and says how long each takes.
			v.expect(code, args...)
			usual[line] = time.Since(start)
			continue
		}
		before := v.state()
		if v.during(usual[line], v.kill, args...) < 0 {
			landed++
		}
		after := v.state()
		for _, name := range []string{"a.go", "b.go"} {
			if line == "fix" && after[name] == pretty {
				before[name] = pretty
			}
		}
		if diff := cmp.Diff(before, after); diff != "" {
			t.Fatalf("killing %q changed the user's work:\n%s", line, diff)
		}
		v.expect(code, args...)
		if kept, _ := os.ReadFile(hook + ".before-treemark"); string(kept) != userHook {
			t.Fatalf("after killing %q, the user's hook is %q", line, kept)
		}
	}
	if landed == 0 {
		t.Errorf("none of %d kills landed before the command had ended", *faults)
	}
	v.waitForOrphans()
}

// TestKillWatch kills a watch while it judges one tree and is outdated by the next.
func TestKillWatch(t *testing.T) {
	v := newVictim(t)
	start := time.Now()
	v.expect(0, "ci")
	usual := min(time.Since(start), time.Second)
	for range *faults / 5 {
		v.step()
		var code int
		var before map[string]string
		v.during(usual, func(pid int) {
			code = v.step()
			before = v.state()
			time.Sleep(time.Duration(v.random.Float64() * float64(usual)))
			v.kill(pid)
		}, "watch")
		if diff := cmp.Diff(before, v.state()); diff != "" {
			t.Fatalf("killing the watch changed the user's work:\n%s", diff)
		}
		v.expect(code, "ci")
	}
	v.waitForOrphans()
}

// fixingConfig has a quick fix, so that a kill is likely to land while its result is brought over.
const fixingConfig = `modules = []
[hooks]
fix = true
[checks.words]
files = ["?.txt"]
run = '! grep typo "$@"'
fix = 'for file; do sed s/typo/word/ "$file" >new && mv new "$file"; done; : "$@"'
`

// TestKillStagedFix kills what changes both the index and the working files. Each
// must be left as it was or as it should become, and a second try must finish the job.
func TestKillStagedFix(t *testing.T) {
	v := newVictim(t)
	v.Write("treemark.toml", fixingConfig)
	v.Git("add", "treemark.toml")
	files := []string{"a.txt", "b.txt", "c.txt"}
	commands := [][]string{{"fix", "--staged"}, {"hook", "pre-commit"}}
	usual := make([]time.Duration, len(commands))
	for i := range len(commands) + *faults/2 {
		which := i % len(commands)
		staged := fmt.Sprintf("typo\n%d\n3\n4\n", i)
		working := staged + "unstaged typo\n"
		for _, file := range files {
			v.Write(file, staged)
			v.Git("add", file)
			v.Write(file, working)
		}
		check := func(when string, mayBeUnfixed bool) {
			state := v.state()
			for _, file := range files {
				for old, now := range map[string]string{staged: v.Git("show", ":"+file) + "\n", working: state[file]} {
					if now != strings.Replace(old, "typo", "word", 1) && (now != old || !mayBeUnfixed) {
						t.Fatalf("%s %q, %s went from %q to %q", when, commands[which], file, old, now)
					}
				}
			}
		}
		if usual[which] > 0 {
			// The files are replaced last, so that is where most kills should land.
			v.during(usual[which]/2, func(pid int) {
				time.Sleep(usual[which] / 2)
				v.kill(pid)
			}, commands[which]...)
			v.waitForIndex()
			check("after killing", true)
		}
		start := time.Now()
		v.expect(0, commands[which]...)
		if usual[which] == 0 {
			usual[which] = time.Since(start)
		}
		check("after", false)
		if v.Git("show", ":staged.txt") != "staged" || v.state()["staged.txt"] != "unstaged" {
			t.Fatalf("%q changed a file that needed no fix", commands[which])
		}
	}
	v.waitForOrphans()
}

// waitForIndex lets the git that a killed run had started finish with the index.
func (v *victim) waitForIndex() {
	for start := time.Now(); ; {
		time.Sleep(20 * time.Millisecond)
		if _, err := os.Stat(filepath.Join(v.Dir, ".git", "index.lock")); err != nil {
			return
		}
		if time.Since(start) > time.Minute {
			v.t.Fatal("the index was left locked")
		}
	}
}

// waitForOrphans lets the checks of killed runs end before their directory is removed.
func (v *victim) waitForOrphans() {
	for start := time.Now(); v.Command("treemark", "clean").Run() != nil; time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			v.t.Fatal("a snapshot is still locked")
		}
	}
}

// TestDamage spoils what Treemark keeps, between runs and in the middle of one.
func TestDamage(t *testing.T) {
	v := newVictim(t)
	start := time.Now()
	v.expect(0, "ci")
	usual := min(time.Since(start), time.Second)
	cache := filepath.Join(v.Dir, "..", "home", ".cache", "treemark")
	snapshots := filepath.Join(v.Dir, "..", "home", "treemark-tmp")
	store := filepath.Join(v.Dir, ".git", "treemark")
	strikes := []func(){
		func() { v.corrupt(store) },
		func() { v.corrupt(cache) },
		func() { v.corrupt(snapshots) },
		func() { _ = os.RemoveAll(store) },
		func() { _ = os.RemoveAll(snapshots) },
		func() { _ = os.RemoveAll(cache) },
		func() { v.Git("gc", "-q", "--prune=now") },
	}
	for i := range *faults {
		code, strike := v.step(), strikes[i%len(strikes)]
		before := v.state()
		if v.during(usual, func(int) { strike() }, "ci") == 0 && code != 0 {
			t.Fatalf("strike %d gave a false pass", i)
		}
		v.expect(code, "ci")
		strike()
		v.expect(code, "ci")
		if diff := cmp.Diff(before, v.state()); diff != "" {
			t.Fatalf("strike %d changed the user's work:\n%s", i, diff)
		}
	}

	v.expect(0, "install")
	moved := filepath.Join(v.Dir, "..", "moved")
	if err := os.Rename(v.Dir, moved); err != nil {
		t.Fatal(err)
	}
	v.Dir = moved
	for range 3 {
		code := v.step()
		if out, err := v.Command("git", "commit", "-m", "Moved").CombinedOutput(); (err != nil) != (code != 0) {
			t.Fatalf("a commit in the moved repository gave %v, and the tree deserves %d:\n%s", err, code, out)
		}
	}
}

// corrupt spoils half of the files under dir.
func (v *victim) corrupt(dir string) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		if content, err := os.ReadFile(path); err == nil && len(content) > 0 && v.random.IntN(2) == 0 {
			at := v.random.IntN(len(content))
			if content[at]++; v.random.IntN(2) == 0 {
				content = content[:at]
			}
			_ = os.Remove(path) // A snapshot's objects are links to the user's.
			_ = os.WriteFile(path, content, 0o600)
		}
		return nil
	})
}

// TestManyWorktrees commits and pushes from eight worktrees at once, twice each.
func TestManyWorktrees(t *testing.T) {
	v := newVictim(t)
	v.Write("treemark.toml", "modules = []\n[checks.commit]\nrun = '! grep BAD data.txt'\n"+
		"[checks.push]\nrun = '! grep WRONG data.txt'\ntier = 'ci'\n")
	v.Commit("Configure")
	origin := t.TempDir()
	v.Git("init", "-q", "--bare", origin)
	v.Git("remote", "add", "origin", origin)
	v.Git("push", "-q", "origin", "main")
	v.expect(0, "install")
	var worktrees []*gittest.Repo
	for i := range 8 {
		worktrees = append(worktrees, v.In(filepath.Join(t.TempDir(), "worktree")))
		v.Git("worktree", "add", "-q", "-b", fmt.Sprint("b", i), worktrees[i].Dir)
	}
	var all sync.WaitGroup
	for i, worktree := range worktrees {
		all.Go(func() {
			for round := range 2 {
				word := []string{"good", "WRONG", "BAD"}[(i+round)%3]
				script := fmt.Sprintf("echo %s %d %d >data.txt; ", word, i/4, round) +
					"git commit -q -a -m More || exit 10; git push -q origin HEAD || exit 20"
				cmd := worktree.Command("sh", "-c", script)
				out, _ := cmd.CombinedOutput()
				if want := map[string]int{"BAD": 10, "WRONG": 20}[word]; cmd.ProcessState.ExitCode() != want {
					t.Errorf("%s: %v, want %d\n%s", script, cmd.ProcessState, want, out)
				}
			}
		})
	}
	all.Wait()
}
