package main

import (
	"fmt"
	"strings"
)

// scale times inputs far above daily use. It takes long, so it runs only by name.
func scale(b *bench) {
	manyFiles(b)
	fmt.Println()
	header("Case", "Time", "Memory")
	once := func(name string, p process) {
		took, _ := p.run()
		row(name, show(took), p.memory())
	}

	r := b.newRepo()
	r.write("treemark.toml", "[checks.check]\nrun = 'true'\n")
	r.settle()
	r.sh("git remote add origin nowhere; git update-ref refs/remotes/origin/main HEAD")
	push := r.treemark("hook", "pre-push", "origin", "nowhere")
	for i := range 1000 {
		r.write("file", fmt.Sprintln(i))
		tip := r.sh("git add -A; git commit -q -m More; git rev-parse HEAD")
		push.stdin += fmt.Sprintf("HEAD %s refs/heads/b%d %s\n", tip, i, strings.Repeat("0", len(tip)))
	}
	once("pre-push, 1,000 refs with 1,000 unverified trees", push)
	once("The same again", push)

	r.write("treemark.toml", "[checks.loud]\nrun = 'yes a line of output | head -c 1000000000; false'\n")
	loud := r.treemark("verify")
	loud.exit = 1
	once("A failing check that prints 1 GB", loud)

	r.write("treemark.toml", "")
	r.write("go.mod", "module loud\n\ngo 1.24\n")
	r.write("loud_test.go", "package loud\n\nimport (\n\t\"os\"\n\t\"strings\"\n\t\"testing\"\n)\n\nfunc Test(t *testing.T) {\n"+
		"\tfor range 1000 {\n\t\tos.Stdout.WriteString(strings.Repeat(strings.Repeat(\"x\", 999)+\"\\n\", 1000))\n\t}\n\tt.Fail()\n}\n")
	loud = r.treemark("ci")
	loud.exit = 1
	once("A failing test that prints 1 GB", loud)
}

func manyFiles(b *bench) {
	header("Files", "First `verify`", "`verify` after an edit", "`ci`, marked", "pre-commit, marked", "`status`", "`classify`", "`fix`", "Memory after an edit")
	for _, files := range []int{100, 15_000, 150_000} {
		r := b.fileRepo(files)
		r.write("treemark.toml", "[checks.whole]\nrun = 'true'\n[checks.each]\nrun = 'true'\nfiles = ['**/*.js']\n")
		r.settle()
		first, _ := r.treemark("verify").run()
		edit := func(int) { r.append("README.md", "More.\n") }
		edited := race(5, edit, r.treemark("verify"))
		edit(0)
		memory := r.treemark("verify").memory()
		r.sh("git add -A; git write-tree; treemark ci")
		t := race(5, nil, r.treemark("ci"), r.treemark("hook", "pre-commit"), r.treemark("status"), r.treemark("classify", "--base", "HEAD"), r.treemark("fix"))
		row(fmt.Sprint(files), show(first), show(edited[0]), show(t[0]), show(t[1]), show(t[2]), show(t[3]), show(t[4]), memory)
	}
}
