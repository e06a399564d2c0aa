package adopt

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A target that is not listed could clash with a user's, and Mage would then refuse to start.
func TestEveryTargetIsListed(t *testing.T) {
	files, _ := filepath.Glob("../../../magefiles/targets/*.go")
	exported := regexp.MustCompile(`(?m)^func ([A-Z]\w*)\(ctx `)
	var names []string
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range exported.FindAllStringSubmatch(string(source), -1) {
			names = append(names, match[1])
		}
	}
	slices.Sort(names)
	if want := strings.Join(names, "|"); targetNames != want {
		t.Errorf("targetNames is %s, want %s", targetNames, want)
	}
}
