package machine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/treemark/treemark/internal/cache"
	"github.com/treemark/treemark/internal/dev/gittest"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/machine"
	"github.com/treemark/treemark/marker"
)

// A rig is a repository whose environment is the process's own.
type rig struct {
	*gittest.Repo
	t     *testing.T
	cache *cache.Cache
}

func newRig(t *testing.T) *rig { return &rig{Repo: gittest.Enter(t), t: t, cache: cache.InMemory()} }

// now returns the machine for the tree that `git add -A` stages.
func (r *rig) now() *machine.Machine {
	repo, err := git.Open(r.t.Context(), r.Dir)
	if err != nil {
		r.t.Fatal(err)
	}
	r.Git("add", "-A")
	return machine.New(repo, r.cache).For(repo, r.Git("write-tree"), "")
}

func (r *rig) facts(refs ...marker.Ref) (facts marker.Manifest) {
	m := r.now()
	for _, ref := range refs {
		fact, err := m.Fact(r.t.Context(), ref)
		if err != nil {
			r.t.Fatal(err)
		}
		facts = append(facts, fact)
	}
	return facts
}

func (r *rig) expect(holds bool, facts marker.Manifest, after string) {
	r.t.Helper()
	if r.now().Holds(r.t.Context(), facts) != holds {
		r.t.Errorf("after %s, holding is %t: %v", after, !holds, facts)
	}
}

func TestHistoryFacts(t *testing.T) {
	r := newRig(t)
	r.Commit("Start")
	r.Write("a", "edited")
	history := func() marker.Manifest {
		refs, err := r.now().HistoryRefs(t.Context(), append(machine.UsualRefs(), machine.CurrentBranch))
		if err != nil {
			t.Fatal(err)
		}
		return r.facts(refs...)
	}
	uncommitted := history()
	r.Commit("Edit")
	r.expect(true, uncommitted, "committing the tree")
	committed := history()
	r.Git("branch", "other")
	r.Git("pack-refs", "--all")
	r.expect(true, committed, "adding a branch and packing")
	r.Git("tag", "v1")
	r.expect(false, committed, "tagging")
	r.Git("tag", "-d", "v1")
	r.Git("switch", "-q", "other")
	r.expect(false, committed, "switching")
	r.Git("switch", "-q", "main")
	r.Git("commit", "--amend", "-m", "Reworded")
	r.expect(false, committed, "rewording")
	r.Commit("The same tree again")
	r.expect(false, uncommitted, "committing on another parent")
}

func TestEnvironmentFact(t *testing.T) {
	r := newRig(t)
	t.Setenv("TOKEN", "hunter2")
	ref := machine.EnvironmentRef([]string{"MY_*"})
	then := r.facts(ref)
	for _, name := range []string{"MY_OWN", "TERM", "VSCODE_PID", "GITHUB_RUN_ID", "SHLVL", "TREEMARK_SKIP"} {
		t.Setenv(name, "other")
		r.expect(true, then, "setting "+name)
	}
	t.Setenv("INTEGRATION", "")
	if got := machine.Describe(then[0], r.facts(ref)[0], "changed"); !strings.HasPrefix(got, "the variable INTEGRATION ") {
		t.Errorf("the reason is %q", got)
	}
}

// Results may be public, so equal secrets must not give equal facts in two clones.
func TestFactsConcealSecrets(t *testing.T) {
	r := newRig(t)
	t.Setenv("TOKEN", "hunter2")
	r.Write("netrc", "password hunter2")
	refs := []marker.Ref{machine.EnvironmentRef(nil), {Kind: marker.Path, Name: filepath.Join(r.Dir, "netrc")}}
	here := r.facts(refs...)
	r.cache = cache.InMemory()
	for i, there := range r.facts(refs...) {
		if there == here[i] {
			t.Errorf("%v can be tested against a guess", there)
		}
	}
}

func TestPathFactsAndTheirStamps(t *testing.T) {
	r := newRig(t)
	r.Write("dir/file", "one")
	path := func(name string) marker.Ref { return marker.Ref{Kind: marker.Path, Name: filepath.Join(r.Dir, name)} }
	facts := r.facts(path("dir"), path("dir/file"), path("absent"))
	time.Sleep(2100 * time.Millisecond) // Only then do timestamps stand for content.
	compact := r.now().Compact(t.Context(), facts)
	if len(compact) != 1 {
		t.Fatalf("compacted to %v", compact)
	}
	r.Write("dir/other", "")
	r.expect(true, compact, "adding another file")
	r.Write("absent", "")
	r.expect(false, compact, "adding the absent file")
	_ = os.Remove(filepath.Join(r.Dir, "absent"))

	info, _ := os.Stat(filepath.Join(r.Dir, "dir/file"))
	r.Write("dir/file", "two")
	_ = os.Chtimes(filepath.Join(r.Dir, "dir/file"), info.ModTime(), info.ModTime())
	r.expect(false, compact, "an edit that keeps the size and the time")
	r.expect(false, facts, "an edit that keeps the size and the time")
	r.Write("dir/file", "one")
	r.expect(true, facts, "undoing the edit")
}

func TestProgramsFact(t *testing.T) {
	r := newRig(t)
	system := os.Getenv("PATH")
	bin := t.TempDir()
	install := func(text string) {
		if err := os.WriteFile(filepath.Join(bin, "lint"), []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	install("one")
	t.Setenv("PATH", system+string(os.PathListSeparator)+bin)
	then := r.facts(r.now().ProgramsRef())
	t.Setenv("PATH", system)
	r.expect(true, then, "a shorter PATH")
	install("upgraded")
	r.expect(false, then, "an upgrade")
}

func TestLeaseLastsADay(t *testing.T) {
	r := newRig(t)
	lease := marker.Manifest{r.now().Lease("it uses a server")}
	r.cache.Now = func() time.Time { return time.Now().Add(22 * time.Hour) }
	r.expect(true, lease, "22 hours")
	r.cache.Now = func() time.Time { return time.Now().Add(24 * time.Hour) }
	r.expect(false, lease, "a day")
}

// Neighbours are looked at through their directory, and many paths by several goroutines.
func TestStampsSeeEachOfManyFiles(t *testing.T) {
	r := newRig(t)
	var names []string
	var refs []marker.Ref
	for i := range 450 {
		names = append(names, fmt.Sprintf("dir%d/file%03d", i*i/20_000, i))
		r.Write(names[i], "one")
		refs = append(refs, marker.Ref{Kind: marker.Path, Name: filepath.Join(r.Dir, names[i])})
	}
	time.Sleep(2100 * time.Millisecond)
	for _, i := range []int{0, 141, 142, 225, 226, 447, 449} {
		all, some := r.facts(refs...), r.facts(refs[100:300]...)
		both := slices.Concat(r.now().Compact(t.Context(), some), r.now().Compact(t.Context(), all))
		if !slices.ContainsFunc(both, func(fact marker.Fact) bool { return fact.Kind == marker.Stamps }) {
			t.Fatal("nothing was compacted")
		}
		r.expect(true, both, "no change")
		r.Write(names[i], "two")
		r.expect(false, both, "an edit of "+names[i])
	}
}
