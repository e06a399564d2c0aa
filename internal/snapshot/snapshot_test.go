//go:build unix

package snapshot_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/treemark/treemark/internal/cache"
	"github.com/treemark/treemark/internal/dev/gittest"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/machine"
	"github.com/treemark/treemark/internal/snapshot"
)

// A fixture is a repository with one commit, in the process's own environment.
type fixture struct {
	*gittest.Repo
	t    *testing.T
	home string
	// spec has the carried patterns and the neighbours of each snapshot.
	spec snapshot.Spec
}

func newFixture(t *testing.T) *fixture {
	repo := gittest.Enter(t)
	repo.Write("dir/a.txt", "one\n")
	repo.Write(".gitignore", "ignored\n")
	repo.Commit("Start")
	return &fixture{Repo: repo, t: t, home: os.Getenv("HOME")}
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) open() *git.Repo {
	f.t.Helper()
	repo, err := git.Open(f.t.Context(), f.Dir)
	f.check(err)
	return repo
}

// take returns a snapshot of the staged tree.
func (f *fixture) take() *snapshot.Snapshot {
	f.t.Helper()
	ctx := f.t.Context()
	repo := f.open()
	spec := f.spec
	spec.Machine = machine.New(repo, cache.InMemory())
	var err error
	spec.Repo, err = repo.CopyIndex()
	f.check(err)
	f.t.Cleanup(spec.Repo.Close)
	tree, err := spec.Repo.WriteTree(ctx)
	f.check(err)
	spec.Listing, err = spec.Repo.List(ctx, tree)
	f.check(err)
	spec.Commit, err = repo.Commit(ctx, "HEAD")
	f.check(err)
	s, err := snapshot.Take(ctx, spec)
	f.check(err)
	return s
}

// sh runs a script that must succeed, and returns its output.
func (f *fixture) sh(dir, script string) string {
	f.t.Helper()
	out, err := f.In(dir).Command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		f.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// expect runs a script in a new snapshot.
func (f *fixture) expect(script, want string) {
	f.t.Helper()
	s := f.take()
	defer s.Release()
	if got := f.sh(s.Dir, script); got != want {
		f.t.Errorf("%s printed %q, want %q", script, got, want)
	}
}

func TestNothingOutlastsARun(t *testing.T) {
	f := newFixture(t)
	f.Git("gc", "-q")
	const describe = `find .. -path '*/.git/objects' -prune -o -path ../.treemark -prune -o -exec ls -ld {} + |
		awk '{print $1, $NF}' | sort; cat dir/a.txt .git/config; git for-each-ref; git fsck 2>&1`
	s := f.take()
	want := f.sh(s.Dir, describe)
	s.Release()
	for _, vandal := range []string{
		"git init -q dir; mkfifo dir/pipe; mkdir -p empty/deep; touch ../beside ignored",
		"chmod 700 dir .; echo two >dir/a.txt",
		"git tag mine; git config user.name Vandal; git commit -q --allow-empty -m More; git gc -q --prune=now",
		"rm -r dir; ln -s '" + f.Dir + "/dir' dir",
		"rm -rf .git; ln -s '" + f.Dir + "/.git' .git",
		"rm -rf .git/objects; ln -s '" + f.Dir + "/.git/objects' .git/objects",
		"for f in .git/objects/pack/*; do chmod u+w $f; echo junk >$f; done",
	} {
		f.expect(vandal, "")
		f.expect(describe, want)
	}
	if got := f.sh(f.Dir, "git fsck; git tag; git log --format=%s; git status --porcelain"); got != "Start" {
		t.Errorf("the user's repository changed: %s", got)
	}
}

func TestObjectsNeedNoAlternates(t *testing.T) {
	f := newFixture(t)
	for i, step := range []string{"true", "git gc -q", "git commit -qm Next", "git gc -q --prune=now"} {
		f.sh(f.Dir, step+"; echo more >>dir/a.txt; git add -A")
		if i == 0 {
			time.Sleep(2100 * time.Millisecond) // From then on, a directory is judged by its timestamps.
		}
		s := f.take()
		f.check(s.ShowCommitted(t.Context(), true))
		got := f.sh(s.Dir, "rm .git/objects/info/alternates; git fsck --no-dangling; git show HEAD:dir/a.txt")
		if strings.Count(got, "more") != i+1 {
			t.Errorf("after %s, git showed %q", step, got)
		}
		s.Release()
	}
}

func TestRestoreUndoesChangesToGitsState(t *testing.T) {
	f := newFixture(t)
	f.sh(f.Dir, "echo two >dir/a.txt; git add -A")
	s := f.take()
	defer s.Release()
	for script, want := range map[string]bool{
		"git status; git diff; git tag v1": false,
		"git reset -q":                     true,
		"git commit -qm Mine":              true,
		"git checkout -q --detach":         true,
	} {
		f.sh(s.Dir, script)
		touched, err := s.Touched(t.Context())
		if f.check(err); touched != want {
			t.Errorf("after %s, Touched is %t", script, touched)
		}
		f.check(s.Restore(t.Context()))
		if got := f.sh(s.Dir, "git status -sb"); got != "## main\nM  dir/a.txt" {
			t.Errorf("after %s, the restored status is %q", script, got)
		}
	}
}

func TestCarriedLinksStayInTheSnapshot(t *testing.T) {
	f := newFixture(t)
	f.sh(f.Dir, `mkdir ignored; cd ignored
		ln -s "$OLDPWD/dir" absolute; ln -s "$OLDPWD/dir/a.txt" file; ln -s ../../repo/dir around
		ln -s "$OLDPWD/dir" "$HOME/global"; ln -s "$HOME/global" indirect
		ln -s "$OLDPWD/forgotten.txt" forgotten; echo never added >../forgotten.txt
		echo unstaged >../dir/a.txt`)
	f.spec.Carry = []string{"ignored"}
	f.expect("cd ignored; cat absolute/a.txt file around/a.txt indirect/a.txt; test ! -e forgotten", "one\none\none\none")
	f.spec.Carry = []string{"ignored/absolute"}
	f.expect("cat ignored/absolute/a.txt", "one")
}

func TestNeighboursAreWhereTheyAreForTheUser(t *testing.T) {
	f := newFixture(t)
	f.sh(f.Dir, "mkdir ../near ../deep; echo near >../near/f; mv '"+f.Dir+"' ../deep/repo")
	f.Dir = filepath.Join(filepath.Dir(f.Dir), "deep", "repo")
	f.sh(f.Dir, "mkdir -p ../lib/sub; echo lib >../lib/f")
	f.spec.Neighbours = []string{"../../deep/lib/sub", "../lib", "../../near", "../absent"}
	f.expect("cat ../lib/f ../../near/f; ls ..", "lib\nnear\nlib\nrepo")
	f.spec.Neighbours = nil
	f.expect("ls ..", "repo")
	if got := f.sh(f.Dir, "cat ../lib/f ../../near/f"); got != "lib\nnear" {
		t.Errorf("the neighbours now hold %q", got)
	}
}

func TestFiltersRunAsInTheCheckout(t *testing.T) {
	f := newFixture(t)
	f.sh(f.Dir, `mkdir ignored; echo first >ignored/key
		echo 'cat; cat ignored/key' >.git/unlock
		git config filter.lock.smudge 'sh .git/unlock'; git config filter.lock.clean 'head -n 1'
		git config filter.lock.required true; echo '*.txt filter=lock' >.git/info/attributes`)
	f.expect("cat dir/a.txt; touch dir/a.txt; git diff", "one\nfirst")
	f.Write("ignored/key", "second\n")
	f.expect("cat dir/a.txt", "one\nsecond")
	f.check(os.Remove(filepath.Join(f.Dir, ".git", "info", "attributes")))
	f.expect("cat dir/a.txt", "one")
}
