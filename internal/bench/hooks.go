package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"
)

// hooks times the installed hooks and `treemark ci` when a marker covers the tree.
func hooks(b *bench) {
	header("Files", "pre-commit", "lefthook", "prek", "Faster by", "On another HEAD", "pre-push", "`git commit`", "with lefthook", "`ci`", "turbo", "Faster by", "Memory")
	for _, files := range []int{100, 1000, 15_000} {
		hooksRow(b, files)
	}
}

func hooksRow(b *bench, files int) {
	r := b.fileRepo(files)
	r.write("lefthook.yml", "pre-commit:\n  commands:\n    check:\n      run: \"true\"\n")
	r.write(".pre-commit-config.yaml", "repos:\n- repo: local\n  hooks:\n  - {id: check, name: check, entry: \"true\", language: system}\n")
	r.write("package.json", `{"name": "bench", "packageManager": "npm@10.0.0", "scripts": {"check": "true"}}`)
	r.write("package-lock.json", `{"name": "bench", "lockfileVersion": 3, "packages": {}}`)
	r.write("turbo.json", `{"tasks": {"check": {}}}`)
	r.write(".gitignore", ".turbo\n")
	r.settle()
	r.sh("git init -q --bare .git/origin; git remote add origin .git/origin; git push -q origin main")
	base := r.sh("git rev-parse HEAD")

	// Each tool installs its own hooks, which are then set aside.
	lefthook := peer("lefthook-*/bin/lefthook")
	for name, program := range map[string]string{"lefthook": lefthook, "prek": peer("@j178/prek-*/prek"), "treemark": "treemark"} {
		r.sh(fmt.Sprintf("rm -rf .git/hooks; mkdir .git/hooks; %q install; cp -r .git/hooks .git/hooks-%s", program, name))
	}
	// The index is as `git commit` hands it to a hook: one file staged, its trees written.
	r.append("README.md", "An edit.\n")
	time.Sleep(1100 * time.Millisecond)
	r.sh("git add -A; git write-tree; treemark ci")
	tip := r.sh("git commit-tree -m Edit -p HEAD $(git write-tree)")

	hook := func(tool, name string, args ...string) process {
		p := r.process(append([]string{filepath.Join(r.path, ".git", "hooks-"+tool, name)}, args...)...)
		p.env = []string{"GIT_INDEX_FILE=.git/index", "LEFTHOOK_BIN=" + lefthook}
		return p
	}
	push := hook("treemark", "pre-push", "origin", ".git/origin")
	push.stdin = fmt.Sprintf("refs/heads/main %s refs/heads/main %s\n", tip, base)
	turbo := r.process(peer("@turbo/*/bin/turbo"), "run", "check")
	all := []process{hook("treemark", "pre-commit"), hook("lefthook", "pre-commit"), hook("prek", "pre-commit"), push, r.treemark("ci"), turbo}
	race(3, nil, all...)
	for i, want := range map[int]string{0: "passed verify", 1: "check", 2: "Passed", 3: "passed ci", 4: "cached", 5: "FULL TURBO"} {
		if _, output := all[i].run(); !strings.Contains(output, want) {
			check(fmt.Errorf("%q did not do what is to be timed:\n%s", all[i].args, output))
		}
	}
	t := race(41, nil, all...)

	// A whole commit runs all of a tool's hooks, and git's own work.
	var commits []time.Duration
	for _, tool := range []string{"treemark", "lefthook"} {
		commit := r.process("git", "-c", "core.hooksPath=.git/hooks-"+tool, "commit", "-q", "-m", "Edit")
		commit.env = []string{"LEFTHOOK_BIN=" + lefthook}
		commits = append(commits, race(21, func(int) { r.sh("git reset -q --soft " + base) }, commit)...)
	}
	// The hook itself scans for secrets if HEAD has moved since the tree passed.
	r.sh("git reset -q --soft " + base + "; git update-ref HEAD $(git commit-tree -m Other HEAD^{tree})")
	scanning := race(41, nil, all[:3]...)
	row(fmt.Sprint(files), show(t[0]), show(t[1]), show(t[2]), ratio(min(t[1], t[2]), t[0]), ratio(min(scanning[1], scanning[2]), scanning[0]), show(t[3]),
		show(commits[0]), show(commits[1]), show(t[4]), show(t[5]), ratio(t[5], t[4]), all[0].memory())
}
