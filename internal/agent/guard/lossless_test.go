package guard_test

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/treemark/treemark/internal/dev/gittest"
)

var rounds = flag.Int("rounds", 40, "how many repositories TestWhatIsAllowedLosesNothing tries")

// localForms are the only guarded commands that any test runs. They are given
// to git directly, in a throwaway repository.
func localForms() []string {
	return []string{
		"reset --hard", "reset --hard HEAD~1", "reset --hard topic", "reset --hard old",
		"checkout .", "checkout a", "checkout dir", "checkout -- dir/c", "checkout topic -- .", "checkout topic t", "checkout HEAD b",
		"checkout -f", "checkout -f topic", "checkout -f old", "checkout -B topic", "switch --discard-changes topic", "switch -C topic old",
		"restore .", "restore a", "restore -SW .", "restore -s topic .", "-C dir restore c",
		"clean -f", "clean -fd", "clean -fdx", "clean -fX", "-C dir clean -f",
		"branch -D topic", "branch -D old", "branch -D topic old", "branch -f topic old", "stash drop", "stash clear",
		"rm -f a", "rm -rf dir", "mv -f b a", "checkout-index -fa", "checkout-index -f a", "read-tree --reset -u HEAD",
		"read-tree --reset -u topic", "update-ref refs/heads/topic old",
	}
}

// A world is a repository in which every version of every file is a word of its own.
type world struct {
	*gittest.Repo
	t        *testing.T
	random   *rand.Rand
	versions int
}

func (w *world) edit(files ...string) string {
	file := files[w.random.IntN(len(files))]
	w.versions++
	w.Write(file, fmt.Sprintf("version-%d-of-the-test\n", w.versions))
	return file
}

// try runs a step that some states refuse, which then simply stay as they are.
func (w *world) try(args ...string) { _ = w.Command("git", args...).Run() }

func (w *world) start() {
	w.Write(".gitignore", "ignored\n")
	for _, file := range []string{"a", "b", "dir/c"} {
		w.edit(file)
	}
	w.Commit("Start")
	w.Git("branch", "old")
	w.Git("checkout", "-q", "-b", "topic")
	w.edit("t")
	w.edit("ignored")
	w.Git("add", "-f", "ignored")
	w.Commit("Topic")
	w.Git("checkout", "-q", "main")
	w.edit("b")
	w.Commit("Main")
}

func (w *world) disturb() {
	tracked := []string{"a", "b", "dir/c"}
	steps := []func(){
		func() { w.edit(tracked...) },
		func() { w.edit("t", "new", "dir/new", "fresh/new", "ignored") },
		func() { w.try("add", w.edit("a", "b", "new")) },
		func() { w.try("add", w.edit("a")); w.edit("a") },
		func() { w.try("add", "-N", w.edit("new")) },
		func() { w.try("update-index", "--assume-unchanged", w.edit(tracked...)) },
		func() { w.try("update-index", "--skip-worktree", w.edit(tracked...)) },
		func() { w.try("rm", "--cached", w.edit(tracked...)) },
		func() { w.edit("a", "new"); w.try("stash", "-u") },
		func() { w.edit("a"); w.try("stash"); w.try("stash", "apply") },
		func() { w.try("merge", "--squash", "topic"); w.try("commit", "-m", "Squash") },
		func() { w.try("merge", "--no-edit", "topic") },
		func() { w.try("checkout", "--detach"); w.try("commit", "-m", "Detached", w.edit("a")) },
		func() { w.try("branch", "backup") },
	}
	for range w.random.IntN(3) {
		steps[w.random.IntN(len(steps))]()
	}
}

// content returns every version that is in a file, in the index, or in a commit that a ref or a stash reaches.
func (w *world) content() map[string]bool {
	history := []string{"log", "--patch", "-m", "--format=", "--all"}
	history = append(history, strings.Fields(w.Git("stash", "list", "--format=%H"))...)
	text := w.Git(history...) + "\n" + w.Git("diff", "--cached")
	err := filepath.WalkDir(w.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" {
			return filepath.SkipDir
		}
		content, _ := os.ReadFile(path)
		text += "\n" + string(content)
		return err
	})
	if err != nil {
		w.t.Fatal(err)
	}
	found := map[string]bool{}
	for word := range strings.FieldsSeq(text) {
		if word = strings.TrimLeft(word, "+-"); strings.HasPrefix(word, "version-") {
			found[word] = true
		}
	}
	return found
}

func (w *world) copy() *world {
	dir := filepath.Join(w.t.TempDir(), "repo")
	if err := os.CopyFS(dir, os.DirFS(w.Dir)); err != nil {
		w.t.Fatal(err)
	}
	return &world{Repo: w.In(dir), t: w.t, random: w.random, versions: w.versions}
}

func TestWhatIsAllowedLosesNothing(t *testing.T) {
	origin := &world{Repo: gittest.Enter(t), t: t, random: rand.New(rand.NewPCG(6, 1))}
	origin.Git("config", "core.fileMode", "false")
	if err := os.RemoveAll(filepath.Join(origin.Dir, ".git", "hooks")); err != nil { // It is copied many times.
		t.Fatal(err)
	}
	origin.start()
	var allowed, rightlyRefused int
	for round := range *rounds {
		w, forms := origin.copy(), localForms()
		w.disturb()
		before := w.content()
		for range 4 {
			form := forms[w.random.IntN(len(forms))]
			verdict := judge(t, w.Repo, "git "+form)
			state := w.Git("status", "--short", "--branch", "--ignored")
			w.try(strings.Fields(form)...)
			lost, after := before, w.content()
			maps.DeleteFunc(lost, func(version string, _ bool) bool { return after[version] })
			switch before = after; {
			case !verdict.Blocked() && len(lost) > 0:
				t.Errorf("round %d: git %s was allowed, and lost %v from\n%s", round, form, lost, state)
			case !verdict.Blocked():
				allowed++
			case len(lost) > 0:
				rightlyRefused++
			}
		}
	}
	if allowed < *rounds || rightlyRefused < *rounds/2 {
		t.Errorf("%d commands were allowed and %d were seen to lose work: the test has stopped showing much", allowed, rightlyRefused)
	}
}
