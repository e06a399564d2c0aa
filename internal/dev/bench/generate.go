package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

func (b *bench) newRepo() repo {
	r := repo{b, must(os.MkdirTemp(b.dir, "repo-"))}
	r.sh("git init -q")
	return r
}

func (r repo) write(name, content string) {
	path := filepath.Join(r.path, name)
	check(os.MkdirAll(filepath.Dir(path), 0o777))
	check(os.WriteFile(path, []byte(content), 0o666))
}

func (r repo) append(name, content string) {
	before, _ := os.ReadFile(filepath.Join(r.path, name))
	r.write(name, string(before)+content)
}

// settle commits everything and packs it, as a clone would be. It then waits
// out the time in which git and Go distrust a new file's timestamp.
func (r repo) settle() {
	r.sh("git add -A; git commit -q --no-verify --allow-empty -m Start; git gc -q")
	time.Sleep(2100 * time.Millisecond)
	r.sh("git status")
}

// fileRepo returns a small Go module among so many other files, a tenth of them Markdown.
func (b *bench) fileRepo(files int) repo {
	r := b.newRepo()
	r.write("go.mod", "module example.com/bench\n\ngo 1.24\n")
	r.write("lib.go", "package bench\n")
	r.write("lib_test.go", "package bench\n\nimport \"testing\"\n\nfunc Test(t *testing.T) { t.TempDir() }\n")
	r.write("README.md", "# Bench\n")
	for i := range files - 4 {
		name := fmt.Sprintf("src/area%d/part%d/file%d", i/500, i/20, i)
		if i%10 == 0 {
			r.write(name+".md", fmt.Sprintf("# Page %d\n\nSee [the top](#page-%[1]d) and [the readme](../../../README.md#bench).\n%s", i, strings.Repeat("\nSome prose.\n", 40)))
		} else {
			r.write(name+".js", fmt.Sprintf("// File %d\n%s", i, strings.Repeat("export const value = compute(input, options);\n", 40)))
		}
	}
	return r
}

// moduleRepo returns a module in which each package imports up to three
// earlier ones, and every testEvery-th has a test that reads its testdata.
// Nothing imports the last packages, whose files it returns.
func (b *bench) moduleRepo(packages, testEvery int) (r repo, leaves []string) {
	r = b.newRepo()
	random := rand.New(rand.NewPCG(1, 1))
	r.write("go.mod", "module example.com/bench\n\ngo 1.24\n")
	r.write("README.md", "# Bench\n")
	dir := func(i int) string { return fmt.Sprintf("area%d/p%d", i/25, i) }
	for i := range packages {
		source, sum := fmt.Sprintf("package p%d\n\n", i), "1"
		for n := range min(i/10, 3) {
			imported := 3*random.IntN(i/6) + n
			source += fmt.Sprintf("import %q\n\n", "example.com/bench/"+dir(imported))
			sum += fmt.Sprintf(" + p%d.Size", imported)
		}
		r.write(dir(i)+"/size.go", source+"var Size = "+sum+"\n")
		for file := range 3 {
			source = fmt.Sprintf("package p%d\n\nimport (\n\t\"fmt\"\n\t\"strings\"\n)\n", i)
			for n := range 8 {
				source += fmt.Sprintf("\nfunc Join%d%d(words []string) string {\n\tvar b strings.Builder\n\tfor i, word := range words {\n"+
					"\t\tfmt.Fprintf(&b, \"%%d:%%s \", i+Size, word)\n\t}\n\treturn b.String()\n}\n", file, n)
			}
			r.write(fmt.Sprintf("%s/join%d.go", dir(i), file), source)
		}
		if (packages-1-i)%testEvery == 0 {
			r.write(dir(i)+"/testdata/words.txt", "some words\n")
			r.write(dir(i)+"/join_test.go", fmt.Sprintf("package p%d\n\nimport (\n\t\"os\"\n\t\"testing\"\n)\n\nfunc TestJoin(t *testing.T) {\n"+
				"\twords, err := os.ReadFile(\"testdata/words.txt\")\n\tif err != nil || Join00([]string{string(words)}) == \"\" {\n\t\tt.Fatal(err)\n\t}\n}\n", i))
		}
	}
	r.settle()
	return r, []string{dir(packages-1) + "/join0.go", dir(packages-2) + "/join0.go", dir(packages-3) + "/join0.go"}
}
