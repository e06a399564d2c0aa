package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

// githubPlan times the plan of a pull request that changes 10,000 files.
func githubPlan(b *bench) {
	r := b.fileRepo(15_000)
	r.settle()
	base := r.sh("git rev-parse HEAD")
	header("Change", "`github plan`")
	for _, extension := range []string{"js", "md"} {
		r.sh("git switch -q --detach " + base)
		for i := range 10_000 {
			r.write(fmt.Sprintf("new/part%d/file%d.%s", i/20, i, extension), fmt.Sprintln(i))
		}
		r.settle()
		r.write(".git/event.json", fmt.Sprintf(`{"repository": {"default_branch": "main"},
			"pull_request": {"base": {"ref": "main", "sha": %q}, "head": {"ref": "topic", "sha": %q}}}`, base, r.sh("git rev-parse HEAD")))
		plan := r.treemark("github", "plan")
		plan.env = []string{"GITHUB_EVENT_NAME=pull_request", "GITHUB_EVENT_PATH=" + filepath.Join(r.path, ".git", "event.json")}
		plan.expect(fmt.Sprintf("code=%t", extension == "js"))
		row("10,000 ."+extension+" files", show(race(9, nil, plan)[0]))
	}
}

// rules times the checks on the tree's text, and the scan for secrets.
func rules(b *bench) {
	header("Files", "`links`, cold", "after an edit", "`rules`, cold", "after an edit", "`treemark rules`", "pre-commit, every file added")
	for _, files := range []int{100, 15_000} {
		r := b.fileRepo(files)
		r.write("treemark.toml", "[checks.links]\n[rules.todo-owner]\n[rules.no-panic]\npaths = ['**/*.go']\nforbid_call = ['panic']\n")
		r.sh("git add -A; git write-tree; treemark verify --staged")
		scan := race(5, nil, r.treemark("hook", "pre-commit"))
		r.settle()
		cells := []string{fmt.Sprint(files)}
		for _, name := range []string{"links", "rules"} {
			cold := race(5, nil, r.treemark("verify", "--only", name, "--force"))
			edited := race(7, func(int) { r.append("README.md", "More.\n") }, r.treemark("verify", "--only", name))
			cells = append(cells, show(cold[0]), show(edited[0]))
		}
		row(append(cells, show(race(5, nil, r.treemark("rules"))[0]), show(scan[0]))...)
	}
}

// agents times the command guard beside cc-safety-net, and the table of reviews.
func agents(b *bench) {
	r := b.fileRepo(1000)
	r.settle()
	r.append("README.md", "An edit.\n")
	header("Command", "`agent hook`", "cc-safety-net", "Faster by")
	for _, c := range []struct {
		line string
		exit int
	}{{"git status", 0}, {"git push --force", 2}, {"git reset --hard", 2}} {
		// The lines are only judged. Neither program runs them.
		ours, theirs := r.treemark("agent", "hook"), r.process(peer(".bin/cc-safety-net"), "hook", "--claude-code")
		ours.stdin = fmt.Sprintf(`{"session_id": "bench", "hook_event_name": "PreToolUse", "cwd": %q, "tool_name": "Bash", "tool_input": {"command": %q}}`, r.path, c.line)
		ours.exit, theirs.stdin = c.exit, ours.stdin
		if _, output := theirs.run(); strings.Contains(output, `"deny"`) != (c.exit == 2) {
			check(fmt.Errorf("cc-safety-net did not judge %q as expected: %s", c.line, output))
		}
		t := race(21, nil, ours, theirs)
		row("`"+c.line+"`", show(t[0]), show(t[1]), ratio(t[1], t[0]))
	}

	r.write("treemark.toml", "[reviewers.code]\nrun = 'true'\n[reviewers.docs]\nrun = 'true'\n")
	r.sh("git add -A; git commit -q -m Reviewers; git remote add origin nowhere; git update-ref refs/remotes/origin/main HEAD; git switch -q -c topic")
	for range 200 {
		r.append("lib.go", "// More.\n")
		commit := r.sh("git commit -q -a -m More; git rev-parse HEAD")
		for _, name := range []string{"code", "docs"} {
			r.write(fmt.Sprintf(".git/treemark/reviews/%s/%s.1.json", commit, name),
				fmt.Sprintf(`{"format": 1, "commit": %q, "reviewer": %q, "result": "approve", "report": "VERDICT: approve"}`, commit, name))
		}
	}
	fmt.Printf("\n`review status --branch`, 200 commits by 2 reviewers: %s\n", show(race(11, nil, r.treemark("review", "status", "--branch"))[0]))
}

// mage times a marker hit through each way to start Treemark, in a clone of its own repository.
func mage(b *bench) {
	r := b.clone(".", 1)
	r.write("treemark.toml", "")
	r.settle()
	program := filepath.Join(b.dir, "bin", "mage")
	r.process("go", "build", "-o", program, "github.com/magefile/mage").run()
	all := []process{r.treemark("verify"), r.process(program, "verify"), r.process("go", "tool", "mage", "verify"), r.process(program, "-l")}
	race(2, nil, all...)
	t := race(11, nil, all...)
	header("`treemark verify`", "`mage verify`", "`go tool mage verify`", "`mage -l`, which builds nothing")
	row(show(t[0]), show(t[1]), show(t[2]), show(t[3]))
}
