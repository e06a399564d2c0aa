package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/afero"

	"github.com/treemark/treemark/internal/cache"
	"github.com/treemark/treemark/internal/engine/store"
	"github.com/treemark/treemark/marker"
)

func (r repo) plain() process {
	return r.process("sh", "-c", "gofmt -l . && go vet ./... && go test ./...")
}

// goRepo returns the repository of -repo, or else a module of 250 packages.
func (b *bench) goRepo() (r repo, leaves []string) {
	if *ownRepo == "" {
		return b.moduleRepo(250, 1)
	}
	r = b.clone(*ownRepo, 1)
	r.settle()
	return r, strings.Split(*ownLeaf, ",")
}

func (b *bench) clone(dir string, depth int) repo {
	if dir == "" {
		log.Panic("this group needs -repo")
	}
	r := repo{b, must(os.MkdirTemp(b.dir, "repo-"))}
	r.process("git", "clone", "-q", fmt.Sprint("--depth=", depth), "file://"+must(filepath.Abs(dir)), ".").run()
	return r
}

// edit changes what a file compiles to, in a way that no run has seen.
func (r repo) edit(file string) {
	r.append(file, fmt.Sprintf("\nvar edit%d int64\n\nfunc init() { edit%[1]d = %[1]d }\n", time.Now().UnixNano()))
}

// results times a day's edits beside the plain Go commands, with Go's caches warm.
func results(b *bench) {
	r, leaves := b.goRepo()
	header("Case", "`treemark ci`", "Plain", "Faster by")
	compare := func(name string, rounds int, prepare func(int), in repo) {
		t := race(rounds, prepare, in.treemark("ci"), in.plain())
		row(name, show(t[0]), show(t[1]), ratio(t[1], t[0]))
	}
	race(2, nil, r.treemark("ci"), r.plain())
	compare("Only a document changed", 9, func(int) { r.append("README.md", "More.\n") }, r)
	compare("One leaf package edited", 9, func(int) { r.edit(leaves[0]) }, r)

	// Each leaf has passed as it was and as edited. Most mixes of those are new trees.
	r.sh("git commit -q -a -m Before")
	for _, leaf := range leaves {
		r.edit(leaf)
	}
	r.sh("git commit -q -a -m After")
	race(1, nil, r.treemark("ci"), r.plain())
	compare("Back to a tree that passed", 5, func(round int) { r.sh(fmt.Sprintf("git checkout -q HEAD~%d -- .", (round+1)%2)) }, r)
	compare("A new mix of packages that passed", 5, func(round int) {
		for i, leaf := range leaves {
			r.sh(fmt.Sprintf("git checkout -q HEAD~%d -- %q", (round+1)>>i&1, leaf))
		}
	}, r)

	linked := repo{b, r.path + "-linked"}
	r.process("git", "worktree", "add", "-q", "--detach", linked.path).run()
	linked.edit(leaves[0])
	compare("A new worktree, one leaf edited", 1, nil, linked)
}

// cold times a first run, each side with an empty build cache.
func cold(b *bench) {
	r, _ := b.goRepo()
	ours, plain := r.treemark("ci"), r.plain()
	ours.env, plain.env = []string{"GOCACHE=" + r.path + "-cache1"}, []string{"GOCACHE=" + r.path + "-cache2"}
	t := race(1, nil, ours, plain)
	header("Case", "`treemark ci`", "Plain", "Faster by")
	row("Everything cold", show(t[0]), show(t[1]), ratio(t[1], t[0]))
}

// planning shows how deciding that nothing must run grows with the repository and the store.
func planning(b *bench) {
	header("Packages", "First plan, with `go list`", "A document changed", "The same, with 100,000 more results", "Memory")
	for _, packages := range []int{250, 2500} {
		r, _ := b.moduleRepo(packages, 25)
		first, _ := r.treemark("ci", "--plan").run()
		r.sh("treemark ci")
		edit := func(int) { r.append("README.md", "More.\n") }
		small := race(7, edit, r.treemark("ci"))
		stored := store.New(cache.New(afero.NewOsFs(), filepath.Join(r.path, ".git", "treemark")))
		for i := range 100_000 {
			stored.Add("other", marker.Pass{Time: time.Now(), Seconds: float64(i)}, marker.Hash(fmt.Sprint(i)))
		}
		stored.Save("other")
		r.sh("sync")
		large := race(7, edit, r.treemark("ci"))
		edit(0)
		row(fmt.Sprint(packages), show(first), show(small[0]), show(large[0]), r.treemark("ci").memory())
	}
}
