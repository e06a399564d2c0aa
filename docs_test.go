package treemark

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/treemark/treemark/internal/agent/settings"
)

func TestExamplesAreValid(t *testing.T) {
	pages, _ := filepath.Glob("docs/*.md")
	examples := 0
	for _, page := range append(pages, "README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
			if strings.HasPrefix(block[1], "[pre-start]") { // worktrunk's file, not ours
				continue
			}
			examples++
			if _, err := settings.Parse(block[1]); err != nil {
				t.Errorf("%s: %v, in\n%s", page, err, block[1])
			}
		}
	}
	if examples == 0 {
		t.Error("found no example")
	}
}
