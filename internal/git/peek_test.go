package git

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/treemark/treemark/internal/dev/gittest"
)

// Whatever state git is in, a peek gives git's own answer or none.
func TestPeekAgreesWithGit(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(1, 1))
			r := gittest.New(t).In(t.TempDir())
			r.Git("init", "-q", "--object-format="+format)
			r.Write("start", "")
			r.Commit("Start")
			repo, answered := At(r.Dir, filepath.Join(r.Dir, ".git"), nil), 0
			for i := range 80 {
				name := fmt.Sprint(strings.Repeat("long-name/", random.IntN(20)),
					strings.Repeat("x", random.IntN(9)), random.IntN(3))
				r.Write(name, fmt.Sprint(i))
				step := []string{
					"add " + name, "add " + name, "add --intent-to-add " + name,
					"commit -q --allow-empty -a -m More", "reset -q",
					"write-tree", "write-tree", "write-tree",
					"update-index --index-version 4", "update-index --index-version 3",
					"update-index --skip-worktree start", "update-index --split-index", "update-index --no-split-index",
					"-c index.threads=2 update-index --force-write-index", "pack-refs --all",
					"switch -q --detach", fmt.Sprint("switch -q -c a/b", i),
				}[random.IntN(17)]
				r.Git(strings.Fields(step)...)
				const writeTree = "cp -p .git/index .git/copy && GIT_INDEX_FILE=.git/copy git write-tree"
				out, err := r.Command("sh", "-c", writeTree).Output()
				if err != nil {
					t.Fatal(err)
				}
				tree := strings.TrimSpace(string(out))
				if got := repo.PeekTree(); got == tree {
					answered++
				} else if got != "" {
					t.Fatalf("after %q the tree is %s, not %s", step, tree, got)
				}
				got, want := repo.PeekHead(), r.Git("rev-parse", "HEAD")
				if got != want && (got != "" || os.Getenv("GIT_DEFAULT_REF_FORMAT") == "") {
					t.Fatalf("after %q HEAD is %s, not %q", step, want, got)
				}
			}
			if answered < 10 {
				t.Errorf("it knew the tree only %d times", answered)
			}
		})
	}
}

func FuzzNotedTree(f *testing.F) {
	valid := "DIRC\x00\x00\x00\x02\x00\x00\x00\x01" + strings.Repeat("\x00", 61) +
		"\x01a\x00TREE\x00\x00\x00\x19\x001 0\n" + strings.Repeat("i", 20)
	if notedTree(bufio.NewReader(strings.NewReader(valid)), 20) == "" {
		f.Fatal("the valid seed was refused")
	}
	f.Add(valid)
	f.Fuzz(func(t *testing.T, index string) {
		id := notedTree(bufio.NewReader(strings.NewReader(index)), 20)
		if id != "" && (!IsID(id) || !strings.Contains(index, "TREE")) {
			t.Errorf("read %q", id)
		}
	})
}
