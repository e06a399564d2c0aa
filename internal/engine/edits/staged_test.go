package edits

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/treemark/treemark/internal/dev/gittest"
	"github.com/treemark/treemark/internal/git"
)

// A pair is a file as it is staged and as it is on disk.
type pair struct{ Staged, Working string }

// withSuffixes returns ten numbered lines, some of which end in a suffix.
func withSuffixes(end string, suffixes ...map[int]string) string {
	var text strings.Builder
	for line := range 10 {
		fmt.Fprint(&text, line)
		for _, suffix := range suffixes {
			text.WriteString(suffix[line])
		}
		text.WriteString(end)
	}
	return text.String()
}

// A staged fix keeps every unstaged edit and stages none, or else changes nothing. Undoing it restores all.
func TestApplyStagedLosesNothing(t *testing.T) {
	r := gittest.Enter(t)
	ctx := t.Context()
	random := rand.New(rand.NewPCG(1, 0))
	names := []string{"a b.txt", "-dir/é.txt"}
	state := func() map[string]pair {
		files := map[string]pair{}
		for _, name := range names {
			working, _ := os.ReadFile(filepath.Join(r.Dir, name))
			staged, _ := r.Command("git", "cat-file", "blob", ":0:"+name).Output()
			files[name] = pair{string(staged), string(working)}
		}
		return files
	}
	repo, err := git.Open(ctx, r.Dir)
	if err != nil {
		t.Fatal(err)
	}
	outcomes := map[bool]int{}
	for round := range 16 {
		fixedDir := r.In(t.TempDir())
		want := map[string]pair{}
		overlaps := false
		for _, name := range names {
			end := []string{"\n", "\r\n"}[random.IntN(2)]
			fixLine, editLine := random.IntN(10), random.IntN(14) // Some files have no unstaged edit.
			fix, edit := map[int]string{fixLine: " fixed"}, map[int]string{editLine: " edited"}
			overlaps = overlaps || fixLine == editLine
			r.Write(name, withSuffixes(end))
			r.Git("add", "--", name)
			r.Write(name, withSuffixes(end, edit))
			fixedDir.Write(name, withSuffixes(end, fix))
			want[name] = pair{withSuffixes(end, fix), withSuffixes(end, fix, edit)}
		}
		before := state()
		listing, err := repo.List(ctx, r.Git("write-tree"))
		if err != nil {
			t.Fatal(err)
		}
		result, err := ApplyStaged(ctx, repo, listing, fixedDir.Dir, names)
		refused := len(result.Skipped) > 0
		outcomes[refused]++
		if err != nil || overlaps && !refused {
			t.Fatalf("round %d: got %+v and %v", round, result, err)
		}
		if !refused {
			if diff := cmp.Diff(want, state()); diff != "" {
				t.Fatalf("round %d: after the fix:\n%s", round, diff)
			}
			if _, _, err := Undo(ctx, repo); err != nil {
				t.Fatal(err)
			}
		}
		if diff := cmp.Diff(before, state()); diff != "" {
			t.Fatalf("round %d: refused is %t, and the files are not as they were:\n%s", round, refused, diff)
		}
	}
	if len(outcomes) != 2 {
		t.Errorf("the rounds should both apply and refuse, and gave %v", outcomes)
	}
}
