package commitrules

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestKeysInBase64(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kind := rapid.SampledFrom([]string{"", "RSA ", "EC ", "OPENSSH ", "ENCRYPTED "}).Draw(t, "kind")
		newline := rapid.SampledFrom([]string{"\n", "\r\n", `\n`}).Draw(t, "newline")
		before := body(rapid.IntRange(0, 150).Draw(t, "before")) + newline
		hasKey := rapid.Bool().Draw(t, "hasKey")
		after := "(your key goes here)"
		if hasKey {
			after = body(64) + newline + body(64)
		}
		encoded := base64.StdEncoding.EncodeToString([]byte(before + header(kind) + newline + after + newline))
		text := `tls.key: "` + encoded + `"`
		if width := rapid.SampledFrom([]int{0, 60, 64, 76}).Draw(t, "width"); width > 0 {
			text = "tls.key: |"
			for line := range slices.Chunk([]byte(encoded), width) {
				text += "\n  " + string(line)
			}
		}
		want := 0
		if hasKey {
			want = 1
		}
		if found := scanText(text); strings.Count(found, "a private key in base64") != want {
			t.Fatalf("found %q in\n%s", found, text)
		}
	})
}
