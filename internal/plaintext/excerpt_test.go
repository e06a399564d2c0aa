package plaintext

import (
	"fmt"
	"strings"
	"testing"
)

func TestExcerpt(t *testing.T) {
	var e Excerpt
	for i := range 200_000 {
		e.Add(fmt.Sprintln(i))
	}
	text := e.String()
	if !strings.HasPrefix(text, "0\n1\n") || !strings.HasSuffix(text, "199998\n199999\n") || !strings.Contains(text, "bytes left out") || len(e.tail) > 5*excerptEnd {
		t.Errorf("kept %d bytes: %.20q…%q", len(e.tail), text, text[len(text)-20:])
	}
}
