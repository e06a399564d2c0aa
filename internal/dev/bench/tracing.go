package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/treemark/treemark/internal/sys"
)

// tracing times what the tracer costs a run, and what the facts that it finds cost a hook.
func tracing(b *bench) {
	header("Check", "Traced", "Untraced", "Overhead")
	var r repo
	var leaves []string
	if *ownRepo == "" {
		r, leaves = b.moduleRepo(40, 1)
	} else {
		r, leaves = b.goRepo()
	}
	tracedRow(r, "Go tests", "test", "")
	if _, err := exec.LookPath("golangci-lint"); err == nil {
		r.write("treemark.toml", "[checks.lint]\nrun = \"golangci-lint run --no-config --issues-exit-code=0\"\n")
		tracedRow(r, "golangci-lint, after an edit", "lint", leaves[0])
		tracedRow(r, "golangci-lint, all from its cache", "lint", "")
	}
	r = b.fileRepo(4)
	for i := range 500 {
		var source strings.Builder
		for n := range 20 {
			fmt.Fprintf(&source, "export function scale%d(list) {\n  return list.map((item) => item * %d);\n}\n", n, i)
		}
		r.write(fmt.Sprintf("src/part%d/file%d.js", i/20, i), source.String())
	}
	linter := must(sys.CacheDir("bench-eslint"))
	check(exec.Command("npm", "install", "--silent", "--ignore-scripts", "--prefix", linter, "eslint@9").Run())
	rules := filepath.Join(linter, "node_modules", "@eslint", "js", "src", "index.js")
	r.write("eslint.config.mjs", fmt.Sprintf("import js from %q;\nexport default [js.configs.recommended];\n", rules))
	eslint := filepath.Join(linter, "node_modules", ".bin", "eslint")
	r.write("treemark.toml", fmt.Sprintf("[checks.lint]\nrun = \"%s . || test $? = 1\"\n", eslint))
	tracedRow(r, "ESLint", "lint", "")

	fmt.Println()
	hookWithOutsideFiles(b)
}

// tracedRow removes the stored passes before each run. With --force, go would start the tests itself, untraced.
func tracedRow(r repo, name, check, edited string) {
	traced := r.treemark("ci", "--only", check)
	traced.prepare = func() {
		r.sh("rm -rf .git/treemark/markers .git/treemark/results")
		if edited != "" {
			r.editFunction(edited)
		}
	}
	untraced := traced
	untraced.env = []string{"TREEMARK_TRACE=off"}
	traced.run()
	t := race(3, nil, traced, untraced)
	row(name, show(t[0]), show(t[1]), fmt.Sprintf("%+.0f%%", 100*(float64(t[0])/float64(t[1])-1)))
}

// hookWithOutsideFiles times the pre-commit hit when three checks have each read the same 1,000 outside files.
func hookWithOutsideFiles(b *bench) {
	r := b.fileRepo(1000)
	for i := range 1000 {
		r.write(fmt.Sprintf("../library/part%d/file%d", i/50, i), fmt.Sprintln(i))
	}
	library := filepath.Join(b.dir, "library")
	for _, name := range []string{"one", "two", "three"} {
		r.append("treemark.toml", fmt.Sprintf("[checks.%s]\nrun = \"cat %s/*/* >/dev/null\"\n", name, library))
	}
	r.write("lefthook.yml", "pre-commit:\n  commands:\n    check:\n      run: \"true\"\n")
	r.write(".pre-commit-config.yaml",
		"repos:\n- repo: local\n  hooks:\n  - {id: check, name: check, entry: \"true\", language: system}\n")
	r.settle()
	hooks := r.installHooks()[:3]
	r.append("README.md", "An edit.\n")
	time.Sleep(1100 * time.Millisecond)
	r.sh("git add -A; git write-tree; treemark verify")
	race(3, nil, hooks...)
	hooks[0].expect("passed verify")
	t := race(41, nil, hooks...)
	header("Hit with 1,000 outside files", "lefthook", "prek", "Faster by")
	row(show(t[0]), show(t[1]), show(t[2]), ratio(slices.Min(t[1:]), t[0]))
}
