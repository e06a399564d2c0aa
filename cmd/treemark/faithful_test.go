//go:build unix

package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/treemark/treemark/internal/dev/gittest"
)

var (
	checkouts    = flag.Int("checkouts", 4, "how many repositories TestChecksSeeTheCheckout generates")
	checkoutSeed = flag.Uint64("checkout-seed", 1, "the seed of the first of them")
)

// probes are commands whose verdict depends on git's state, the path or the environment.
var probes = []string{
	"git diff --cached --check",
	"git diff --cached --quiet",
	"git diff --quiet HEAD",
	"git diff --quiet",
	"git diff --quiet main...HEAD",
	`test -z "$(git status --porcelain)"`,
	`test "$(git branch --show-current)" = main`,
	"git symbolic-ref HEAD",
	"git symbolic-ref refs/remotes/origin/HEAD",
	"git rev-parse --verify refs/heads/topic/one",
	"git rev-parse --verify @{upstream}",
	"git rev-parse --verify HEAD^2",
	"git rev-parse --verify MERGE_HEAD",
	"git describe --tags --exact-match",
	"git describe --tags --dirty | grep dirty",
	`test "$(git rev-list --count HEAD)" -ge 3`,
	"git check-ignore a.log",
	"git check-ignore a.tmp",
	"git config probe.local",
	"git config probe.variable",
	"git config probe.conditional",
	`test "$(git config --get-all probe.global | wc -l)" -eq 1`,
	`grep "$(printf '\r')" base.txt`,
	`find "$(pwd -P)" -name '*.txt' -not -path '*/.*' | grep .`,
	`test "$PWD" = "$(git rev-parse --show-toplevel)"`,
	`test -z "${GOWORK+set}${GIT_DIR+set}${GIT_INDEX_FILE+set}"`,
	`test "$PROBE" = 'a b'`,
}

// habits are what a user may have done, in order. Each has an even chance.
var habits = []string{
	"git tag v1",
	"git branch topic/one",
	"git clone -q --bare . ../origin.git && git remote add origin ../origin.git && git fetch -q && " +
		"git branch -q -u origin/main && git remote set-head origin main",
	"git checkout -q -b topic/two",
	"echo more >>more.txt && git add -A && git commit -qm More",
	"git gc -q",
	"echo '*.log' >>.git/info/exclude",
	`mkdir -p "$HOME/.config/git" && echo '*.tmp' >"$HOME/.config/git/ignore"`,
	"echo 'base.txt eol=crlf' >.git/info/attributes && rm base.txt && git checkout -q base.txt",
	"git config probe.local yes",
	"git config core.whitespace -trailing-space",
	"git config --global probe.global yes",
	`git config -f "$HOME/work" probe.conditional yes && git config --global "includeIf.gitdir:$PWD/.path" "$HOME/work"`,
}

// situations are where the user stands, and changes are what they have then staged.
var (
	situations = []string{
		"true",
		"git checkout -q --detach",
		"git checkout -q -b side && echo side >side.txt && git add -A && git commit -qm Side && " +
			"git checkout -q - && git merge -q --no-ff --no-commit side",
	}
	changes = []string{"true", "echo new >new.txt", "echo 'trailing ' >new.txt"}
)

// TestChecksSeeTheCheckout generates repositories, and requires each probe to
// get from Treemark the verdict that it gets in the checkout: before the commit
// for the staged view, and after it for the committed one.
func TestChecksSeeTheCheckout(t *testing.T) {
	t.Parallel()
	for i := range uint64(*checkouts) {
		seed := *checkoutSeed + i
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			repo := generateCheckout(t, rand.New(rand.NewPCG(seed, 0)))
			got := treemarkVerdicts(t, repo)
			compare := func(view string) {
				for i, probe := range probes {
					want := "passed"
					if repo.Command("sh", "-c", probe).Run() != nil {
						want = "failed"
					}
					if status := got[fmt.Sprint(view, i)]; status != want {
						t.Errorf("%s: %s %s in the checkout, but Treemark says %q", view, probe, want, status)
					}
				}
			}
			compare("staged")
			if repo.Git("status", "--porcelain") != "" {
				repo.Commit("Change")
			}
			compare("committed")
		})
	}
}

func generateCheckout(t *testing.T, random *rand.Rand) *gittest.Repo {
	repo := gittest.New(t)
	var config strings.Builder
	for i, probe := range probes {
		fmt.Fprintf(&config, "[checks.staged%d]\nrun = %q\n", i, probe)
		fmt.Fprintf(&config, "[checks.committed%d]\nrun = %q\ntier = \"ci\"\n", i, probe)
	}
	repo.Write("treemark.toml", config.String())
	repo.Write("base.txt", "base\n")
	repo.Commit("Start")
	run := func(script string) {
		t.Log(script)
		if out, err := repo.Command("sh", "-c", script).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	for _, habit := range habits {
		if random.IntN(2) == 0 {
			run(habit)
		}
	}
	if random.IntN(2) == 0 {
		repo.Env = append(repo.Env, "PROBE=a b",
			"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=probe.variable", "GIT_CONFIG_VALUE_0=y")
	}
	if random.IntN(3) == 0 {
		run("git worktree add -q -b linked ../linked")
		repo = repo.In(filepath.Join(filepath.Dir(repo.Dir), "linked"))
	}
	run(situations[random.IntN(len(situations))])
	run(changes[random.IntN(len(changes))] + " && git add -A")
	return repo
}

// treemarkVerdicts runs every check on the staged tree, with unstaged work in the way.
func treemarkVerdicts(t *testing.T, repo *gittest.Repo) map[string]string {
	repo.Write("unstaged.txt", "not judged \n")
	out, _ := repo.Command("treemark", "ci", "--staged", "--json").Output()
	if err := os.Remove(filepath.Join(repo.Dir, "unstaged.txt")); err != nil {
		t.Fatal(err)
	}
	var outcome struct {
		Checks []struct{ Name, Status string }
	}
	if err := json.Unmarshal(out, &outcome); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	verdicts := map[string]string{}
	for _, check := range outcome.Checks {
		verdicts[check.Name] = check.Status
	}
	return verdicts
}
