package main

import (
	"fmt"
	"strings"
	"time"
)

// fileChecks times the built-in file checks beside the ones that prek has built in.
func fileChecks(b *bench) {
	r := b.fileRepo(15_000)
	r.sh("rm go.mod lib.go lib_test.go") // so that only these checks run
	for i := range 100 {
		r.write(fmt.Sprintf("settings/%d.yaml", i), fmt.Sprintf("name: n%d\nlist:\n%s", i, strings.Repeat("  - a: b\n", 40)))
		r.write(fmt.Sprintf("settings/%d.json", i), fmt.Sprintf("[%s%d]\n", strings.Repeat("{\"a\": \"b\"},\n", 40), i))
		r.write(fmt.Sprintf("settings/%d.toml", i), fmt.Sprintf("n = %d\n%s", i, strings.Repeat("[[a]]\nb = 1\n", 20)))
	}
	ours := ""
	theirs := "repos:\n- repo: builtin\n  hooks:\n"
	for _, pair := range [][2]string{
		{"trailing-whitespace", "trailing-whitespace"}, {"final-newline", "end-of-file-fixer"},
		{"line-endings", "mixed-line-ending"}, {"large-files", "check-added-large-files"},
		{"yaml-syntax", "check-yaml"}, {"json-syntax", "check-json"}, {"toml-syntax", "check-toml"},
		{"case-conflicts", "check-case-conflict"}, {"symlinks", "check-symlinks"},
		{"shebangs", "check-executables-have-shebangs"},
	} {
		ours += "[checks." + pair[0] + "]\n"
		theirs += "  - id: " + pair[1] + "\n"
	}
	r.write("treemark.toml", ours)
	r.write(".pre-commit-config.yaml", theirs)
	r.settle()
	header("Case", "Treemark", "prek", "Faster by", "Memory")
	addRow := func(name string, t []time.Duration, treemark process) {
		row(name, show(t[0]), show(t[1]), ratio(t[1], t[0]), treemark.memory())
	}

	prek := peer("@j178/prek-*/prek")
	cold := r.treemark("verify")
	cold.prepare = func() { r.sh("treemark clean") }
	all := r.process(prek, "run", "--all-files")
	cold.expect("trailing-whitespace")
	all.expect("Passed")
	addRow("Every file, with nothing stored", race(11, nil, cold, all), cold)

	var hooks []process
	for _, tool := range [][2]string{{"treemark", "treemark"}, {"prek", prek}} {
		r.sh(fmt.Sprintf("rm -rf .git/hooks; mkdir .git/hooks; %q install; mv .git/hooks .git/hooks-%s", tool[1], tool[0]))
		hook := r.hook(tool[0], "pre-commit")
		hook.prepare = func() {
			r.append("README.md", "An edit.\n")
			r.sh("git add README.md; git write-tree")
		}
		hooks = append(hooks, hook)
	}
	hooks[0].expect("trailing-whitespace")
	hooks[1].expect("Passed")
	addRow("One staged file, with no marker", race(21, nil, hooks...), hooks[0])
}
