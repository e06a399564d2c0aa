package githooks

import (
	"strings"
	"testing"

	"github.com/treemark/treemark/internal/git"
)

// Input is refused, or every line that is not a deletion becomes an update.
func FuzzUpdates(f *testing.F) {
	id, zeros := strings.Repeat("a", 40), strings.Repeat("0", 40)
	valid := "main@{1 day ago} " + id + " refs/heads/main " + zeros + "\n(delete) " + zeros + " refs/heads/old " + id + "\n"
	if updates, err := parseUpdates(valid); len(updates) != 1 {
		f.Fatalf("the valid seed gave %v, %v", updates, err)
	}
	f.Add(valid)
	f.Fuzz(func(t *testing.T, input string) {
		updates, err := parseUpdates(input)
		if err != nil {
			return
		}
		lines := 0
		for line := range strings.Lines(input) {
			if strings.TrimRight(line, "\r\n") != "" && !strings.Contains(line, " "+zeros) {
				lines++
			}
		}
		if len(updates) < lines {
			t.Errorf("%q gave %d updates", input, len(updates))
		}
		for _, update := range updates {
			if !git.IsID(update.object) {
				t.Errorf("%q would be handed to git", update.object)
			}
		}
	})
}
