package guard_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/treemark/treemark/internal/agent/guard"
	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/dev/gittest"
	"github.com/treemark/treemark/internal/setup/scaffold"
)

func judge(t *testing.T, r *gittest.Repo, line string) guard.Verdict {
	t.Helper()
	return guard.Judge(t.Context(), guard.Request{Line: line, Dir: r.Dir, Home: os.Getenv("HOME")})
}

func branchWith(r *gittest.Repo, name string, files ...string) {
	r.Git("checkout", "-q", "-b", name, "main")
	for _, file := range files {
		r.Write(file, file+"\n")
		r.Commit("Add " + file)
	}
	r.Git("checkout", "-q", "main")
}

// tableRepo is the repository that testdata/commands.txt describes.
func tableRepo(t *testing.T) *gittest.Repo {
	r := gittest.Enter(t)
	for _, file := range []string{"a.txt", "b.txt", "gone.txt", "removed/r.txt", "sub/s.txt"} {
		r.Write(file, "first\n")
	}
	r.Write("treemark.toml", "[commit]\nconventional = true\n")
	r.Write(".claude/settings.json", `{"hooks": {"Stop": [{"hooks": [{"command": "treemark agent hook"}]}]}}`)
	r.Commit("Start")
	r.Git("branch", "merged")
	branchWith(r, "unmerged", "u.txt")
	branchWith(r, "squashed", "s1.txt", "s2.txt")
	branchWith(r, "picked", "p1.txt", "p2.txt")
	branchWith(r, "twin-a", "t.txt")
	r.Git("branch", "twin-b", "twin-a")
	r.Git("merge", "-q", "--squash", "squashed")
	r.Commit("Squash")
	r.Git("cherry-pick", "main..picked")
	r.Write("s1.txt", "changed again after the squash\n")
	r.Commit("Go on")
	for key, value := range map[string]string{
		"alias.nuke": "reset --hard", "alias.shell-nuke": "!f() { git reset --hard; }; f", "alias.co": "checkout", "alias.st": "status",
		"alias.pf": "push --force", "remote.forced.push": "+refs/heads/*:refs/heads/*",
	} {
		r.Git("config", key, value)
	}
	addRemote(r)
	r.Git("init", "-q", "../scratch")
	r.In(filepath.Join(r.Dir, "../scratch")).Commit("Only a trial")
	r.Git("worktree", "add", "-q", "../clean")
	r.In(filepath.Join(r.Dir, "../clean")).Commit("Only on this branch")
	r.Git("worktree", "add", "-q", "../dirty")
	r.Write("../dirty/a.txt", "edited\n")
	r.Write("a.txt", "stashed\n")
	r.Git("stash", "-q")
	for _, file := range []string{"a.txt", "sub/s.txt", "new.txt"} {
		r.Write(file, "edited\n")
	}
	if err := errors.Join(os.Remove(filepath.Join(r.Dir, "gone.txt")), os.RemoveAll(filepath.Join(r.Dir, "removed"))); err != nil {
		t.Fatal(err)
	}
	r.Write(".git/hooks/pre-commit", scaffold.Sealed("#!/bin/sh\n# "+scaffold.Seal+"\n"))
	return r
}

func addRemote(r *gittest.Repo) {
	r.Git("init", "-q", "--bare", "../shared.git")
	r.Git("remote", "add", "shared", "../shared.git")
	branchWith(r, "theirs", "theirs.txt")
	branchWith(r, "copy", "copy.txt")
	r.Git("push", "-q", "shared", "main", "merged", "squashed", "theirs", "copy", "theirs:unfetched")
	r.Git("branch", "-D", "theirs")
	r.Git("update-ref", "-d", "refs/remotes/shared/unfetched")
}

type row struct{ rule, line string }

func table(t testing.TB) (rows []row) {
	text, err := os.ReadFile("testdata/commands.txt")
	if err != nil {
		t.Fatal(err)
	}
	var rule string
	for line := range strings.Lines(string(text)) {
		line = strings.TrimRight(line, "\r\n")
		if name := strings.Trim(line, "[]"); line == "["+name+"]" {
			rule = name
		} else if rule != "" && line != "" {
			rows = append(rows, row{rule, strings.ReplaceAll(line, "⏎", "\n")})
		}
	}
	return rows
}

func TestTable(t *testing.T) {
	rows, r := table(t), tableRepo(t)
	passing := 0
	for _, row := range rows {
		verdict := judge(t, r, row.line)
		if row.rule == "pass" {
			if passing++; len(verdict.Findings) > 0 {
				t.Errorf("%s\nis refused: %v", row.line, verdict.Findings)
			}
		} else if !verdict.Blocked() || !slices.ContainsFunc(verdict.Findings, func(f guard.Finding) bool { return string(f.Rule) == row.rule }) {
			t.Errorf("%s\nis not refused by %s: %v", row.line, row.rule, verdict.Findings)
		}
	}
	if len(rows) < 300 || 2*passing < len(rows) {
		t.Errorf("the table has %d lines, of which %d pass: keep it over 300, and at least half passing", len(rows), passing)
	}
}

func TestEveryRuleCanBeSwitchedOff(t *testing.T) {
	rows, r := table(t), tableRepo(t)
	rows = append(rows, row{"amend", "git commit --amend"}, row{"pr-needs-ci", "gh pr create --draft --head no-such-branch"})
	for _, rule := range settings.Rules() {
		if rule == settings.GuardUnreviewedPush {
			continue // The scenarios of reviews cover it.
		}
		line := rows[slices.IndexFunc(rows, func(row row) bool { return row.rule == string(rule) })].line
		for _, level := range []config.Level{config.Block, config.Warn, settings.Off} {
			r.Write("treemark.toml", "[commit]\nconventional = true\n[agent.rules]\n"+string(rule)+" = '"+string(level)+"'\n")
			got := settings.Off
			for _, finding := range judge(t, r, line).Findings {
				if finding.Rule == rule {
					got = finding.Level
				}
			}
			if got != level {
				t.Errorf("with %s = %s, %q gives %s", rule, level, line, got)
			}
		}
	}
}

func TestRefusalNamesWhatWouldBeLost(t *testing.T) {
	r := tableRepo(t)
	r.Git("update-index", "--assume-unchanged", "b.txt")
	r.Write("b.txt", "an edit that git status does not show\n")
	r.Write("../clean/u.txt", "untracked here, and tracked on the branch\n")
	for line, want := range map[string]string{
		"git reset --hard":                     "a.txt, gone.txt, removed/r.txt, sub/s.txt, b.txt",
		"git checkout b.txt":                   "changes to b.txt",
		`git checkout "$BRANCH"`:               "use `git switch`",
		"git clean -fd":                        "new.txt",
		"git branch -D unmerged":               "(Add u.txt)",
		"git stash clear":                      "stash@{0}, with its changes to a.txt",
		"git -C ../clean checkout -f unmerged": "the untracked u.txt",
		"git worktree remove -f ../clean":      "u.txt",
		"echo \"`git clean -f`\"":              "single quotes",
	} {
		if findings := judge(t, r, line).Findings; len(findings) != 1 || !strings.Contains(findings[0].String(), want) {
			t.Errorf("%s gives %v, want a mention of %q", line, findings, want)
		}
	}
}

func TestConflictsAndAppliedStashes(t *testing.T) {
	r := gittest.Enter(t)
	r.Write("a.txt", "base\n")
	r.Commit("Start")
	branchWith(r, "other", "a.txt")
	expect := func(line string, blocked bool) {
		t.Helper()
		if verdict := judge(t, r, line); verdict.Blocked() != blocked {
			t.Errorf("%s: blocked is %t: %v", line, !blocked, verdict.Findings)
		}
	}
	r.Write("a.txt", "ours\n")
	r.Git("stash", "-q")
	expect("git stash drop", true)
	r.Git("stash", "apply", "-q")
	expect("git stash drop", false)
	r.Commit("Ours")
	expect("git stash clear", false)
	if r.Command("git", "merge", "other").Run() == nil {
		t.Fatal("the merge has no conflict")
	}
	expect("git checkout --theirs a.txt", false)
	r.Write("a.txt", "resolved by hand\n")
	expect("git checkout --theirs a.txt", true)
}

func TestLimits(t *testing.T) {
	r := gittest.Enter(t)
	for name, line := range map[string]string{
		"long":          "echo " + strings.Repeat("x", 1<<20),
		"subshells":     strings.Repeat("( ", 100_000) + "ls" + strings.Repeat(" )", 100_000),
		"substitutions": strings.Repeat("echo $(", 70) + strings.Repeat(")", 70),
		"wrappers":      strings.Repeat("env ", 1000) + "ls",
		"evals":         strings.Repeat("eval ", 1000) + "ls",
		"commands":      strings.Repeat("ls && ", 30_000) + "ls",
		"recursion":     "f() { f; f; }; f",
		"loops":         strings.Repeat("while :; do ", 30) + ":" + strings.Repeat("; done", 30),
		"doubling":      "a=xx; " + strings.Repeat("a=$a$a; ", 60),
	} {
		if findings := judge(t, r, line).Findings; len(findings) != 1 || findings[0].Rule != settings.GuardUnreadable {
			t.Errorf("%s: got %v, want it refused as unreadable", name, findings)
		}
	}
	document := "cat > big.txt <<'END'\n" + strings.Repeat("(((( git reset --hard\n", 20_000) + "END\n"
	if findings := judge(t, r, document).Findings; len(findings) > 0 {
		t.Errorf("a large here-document is refused: %v", findings)
	}
}

// FuzzJudge only reads lines. Without git on PATH, not even a query runs.
func FuzzJudge(f *testing.F) {
	for _, row := range table(f) {
		f.Add(row.line)
	}
	dir := f.TempDir()
	f.Setenv("PATH", dir)
	f.Fuzz(func(t *testing.T, line string) {
		judge := func(line string) guard.Verdict {
			return guard.Judge(t.Context(), guard.Request{Line: line, Dir: dir, Home: dir})
		}
		judge(line)
		if !judge("git push --force\n" + line).Blocked() {
			t.Errorf("what follows a force push hides it: %q", line)
		}
		if quoted := "echo '" + strings.ReplaceAll(line, "'", `'\''`) + "'"; strings.ToValidUTF8(line, "") == line && !strings.Contains(line, "\x00") && judge(quoted).Blocked() {
			t.Errorf("quoted text is refused: %s", quoted)
		}
	})
}
