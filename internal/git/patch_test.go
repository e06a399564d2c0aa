package git

import (
	"maps"
	"strings"
	"testing"

	"github.com/treemark/treemark/internal/dev/gittest"
)

func TestStagedLinesAreTheFilesLines(t *testing.T) {
	scratch := gittest.Enter(t)
	head := scratch.Commit("Start")
	// Content that looks like the patch around it.
	content := "++ b/other\n@@ -1 +9 @@\ndiff --git a b\n" + head + "\n\n\\ No newline\r\n\x00\n" +
		strings.Repeat("long", 50_000) + "\nlast"
	want := map[string]string{}
	for _, name := range []string{"plain", "a b", "é \"q\"\n.txt", "HEAD", "`a`"} {
		want[name] = name + content
		scratch.Write(name, want[name])
	}
	scratch.Git("add", "-A")
	repo, err := Open(t.Context(), scratch.Dir)
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	err = repo.StagedLines(t.Context(), "HEAD", func(line *PatchLine) {
		if line.Number > 1 {
			got[line.Path] += "\n"
		}
		if !line.Added || line.Number != 1+strings.Count(got[line.Path], "\n") {
			t.Errorf("%q: line %d is out of place", line.Path, line.Number)
		}
		got[line.Path] += string(line.Text)
	})
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %.80q, %v", got, err)
	}
}

func FuzzParsePatch(f *testing.F) {
	const valid = "diff --combined a\n+++ \"a\\n\"\n@@@ -1,2 -1 +1,2 @@@ f\n++a\n -b\n\n"
	f.Add(valid)
	f.Fuzz(func(t *testing.T, patch string) {
		added := 0
		err := parsePatch(strings.NewReader(patch), func(line *PatchLine) {
			if !line.Added {
				return
			}
			added++
			if !strings.Contains(patch, "+"+string(line.Text)) {
				t.Errorf("%q was not added", line.Text)
			}
		}, func([]withheldFile) error { return nil })
		if patch == valid && (err != nil || added != 1) {
			t.Errorf("the valid seed gave %d added lines, and %v", added, err)
		}
	})
}

func TestLongLinesComeInOverlappingPieces(t *testing.T) {
	const token = "a-token-across-the-cut"
	for _, at := range []int{maxPiece - 5, 2*maxPiece - pieceOverlap - 5, 3 * maxPiece} {
		content := "first\n" + strings.Repeat("x", at) + token + strings.Repeat("x", maxPiece)
		found, longest := 0, 0
		err := eachPiece(strings.NewReader(content), func(number int, text []byte) {
			longest = max(longest, len(text))
			if strings.Contains(string(text), token) {
				found = number
			}
		})
		if err != nil || found != 2 || longest > 2*maxPiece {
			t.Errorf("at %d: found on line %d, in pieces of up to %d bytes, %v", at, found, longest, err)
		}
	}
}
