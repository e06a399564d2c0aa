package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// hooks times the installed hooks and `treemark ci` when a marker covers the tree.
func hooks(b *bench) {
	header("Files", "Treemark", "lefthook", "prek", "pre-commit", "Faster by", "On another HEAD", "pre-push", "`git commit`", "with lefthook", "`ci`", "turbo", "Faster by", "Memory")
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

	tools := r.installHooks()
	// The index is as `git commit` hands it to a hook: one file staged, its trees written.
	r.append("README.md", "An edit.\n")
	time.Sleep(1100 * time.Millisecond)
	r.sh("git add -A; git write-tree; treemark ci")
	tip := r.sh("git commit-tree -m Edit -p HEAD $(git write-tree)")

	push := r.hook("treemark", "pre-push", "origin", ".git/origin")
	push.stdin = fmt.Sprintf("refs/heads/main %s refs/heads/main %s\n", tip, base)
	turbo := r.process(peer("@turbo/*/bin/turbo"), "run", "check")
	all := append([]process{push, r.treemark("ci"), turbo}, tools...)
	race(3, nil, all...)
	for i, want := range []string{"passed ci", "cached", "FULL TURBO", "passed verify", "check", "Passed", "Passed"}[:len(all)] {
		all[i].expect(want)
	}
	t := race(41, nil, all...)

	// A whole commit runs all of a tool's hooks, and git's own work.
	var commits []time.Duration
	for _, tool := range []string{"treemark", "lefthook"} {
		commit := r.process("git", "-c", "core.hooksPath=.git/hooks-"+tool, "commit", "-q", "-m", "Edit")
		commit.env = []string{lefthookBinary()}
		commits = append(commits, race(21, func(int) { r.sh("git reset -q --soft " + base) }, commit)...)
	}
	// The hook itself scans for secrets if HEAD has moved since the tree passed.
	r.sh("git reset -q --soft " + base + "; git update-ref HEAD $(git commit-tree -m Other HEAD^{tree})")
	scanning := race(41, nil, tools[:3]...)
	row(slices.Concat([]string{fmt.Sprint(files)}, hookCells(t[3:]), []string{hookCells(scanning)[4], show(t[0]),
		show(commits[0]), show(commits[1]), show(t[1]), show(t[2]), ratio(t[2], t[1]), tools[0].memory()})...)
}

// commits times pre-commit when no marker helps, and each tool has to run gofmt and go vet.
func commits(b *bench) {
	r, leaves := b.goRepo()
	r.write("lefthook.yml", `pre-commit:
  parallel: true
  commands:
    fmt: {glob: "*.go", run: "gofmt -l {staged_files}"}
    vet: {glob: "*.go", run: "go vet ./..."}
`)
	r.write(".pre-commit-config.yaml", `repos:
- repo: local
  hooks:
  - {id: fmt, name: fmt, entry: gofmt -l, language: system, types: [go]}
  - {id: vet, name: vet, entry: go vet ./..., language: system, types: [go], pass_filenames: false}
`)
	r.settle()
	tools := r.installHooks()
	stage := func() {
		r.edit(leaves[0])
		r.sh("git add -A; git write-tree")
	}
	for i := range tools {
		// The peers share Go's cache, so each needs an edit of its own.
		tools[i].prepare = stage
		tools[i].expect("vet")
	}
	header("Case", "Treemark", "lefthook", "prek", "pre-commit", "Faster by")
	row(append([]string{"One leaf package edited"}, hookCells(race(9, nil, tools...))...)...)
}

// installHooks has each tool install its own hooks, and sets them aside. It
// returns the pre-commit hooks of Treemark, lefthook, prek, and the Python tool
// pre-commit if that is on PATH.
func (r repo) installHooks() (hooks []process) {
	python, _ := exec.LookPath("pre-commit")
	for _, program := range []string{"treemark", peer("lefthook-*/bin/lefthook"), peer("@j178/prek-*/prek"), python} {
		if name := filepath.Base(program); program != "" {
			r.sh(fmt.Sprintf("rm -rf .git/hooks; mkdir .git/hooks; %q install; mv .git/hooks .git/hooks-%s", program, name))
			hooks = append(hooks, r.hook(name, "pre-commit"))
		}
	}
	return hooks
}

func (r repo) hook(tool, name string, args ...string) process {
	p := r.process(append([]string{filepath.Join(r.path, ".git", "hooks-"+tool, name)}, args...)...)
	p.env = []string{"GIT_INDEX_FILE=.git/index", lefthookBinary()}
	return p
}

// lefthookBinary spares lefthook's shim its search, which would flatter Treemark.
func lefthookBinary() string { return "LEFTHOOK_BIN=" + peer("lefthook-*/bin/lefthook") }

// hookCells shows the times of what [repo.installHooks] returned, and the ratio to the fastest peer.
func hookCells(t []time.Duration) []string {
	cells := []string{"", "", "", "not on PATH", ratio(slices.Min(t[1:]), t[0])}
	for i := range t {
		cells[i] = show(t[i])
	}
	return cells
}
