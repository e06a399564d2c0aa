package golang

import (
	"strings"
	"testing"
)

func TestAnOldGoIsNoFindingOfTidy(t *testing.T) {
	const ofGo121 = "flag provided but not defined: -diff\nusage: go mod tidy [-e] [-v] [-x]\n"
	if err := tidyError(ofGo121); err == nil || !strings.Contains(err.Error(), "needs 1.23") {
		t.Errorf("got %v", err)
	}
}
