package gosrc

import (
	"slices"
	"testing"
)

const source = "//go:build linux\n\npackage p\n\nimport sc \"syscall\"\n\n//go:embed a \"b c\" `d`\nvar x sc.Stat_t\n"

func TestHeader(t *testing.T) {
	base := ScanHeader([]byte(source))
	if base.RawCalls || base.Generated || !slices.Equal(embedPatterns([]byte(source)), []string{"a", "b c", "d"}) {
		t.Errorf("got %+v, and the patterns %q", base, embedPatterns([]byte(source)))
	}
	if edited := ScanHeader([]byte(source + "func f() { sc.Open(\"x\", 0, 0) }\n")); edited.Digest != base.Digest || !edited.RawCalls {
		t.Errorf("a new function gave %+v", edited)
	}
	for _, other := range []string{source[len("//go:build linux"):], source + "//go:embed e\n", "package p\n\nimport \"os\"\n"} {
		if ScanHeader([]byte(other)).Digest == base.Digest {
			t.Errorf("%q has the same digest", other)
		}
	}
}

func FuzzHeader(f *testing.F) {
	f.Add(source)
	f.Fuzz(func(t *testing.T, text string) {
		if h := ScanHeader([]byte(text)); decodeHeader(h.encode()) != h {
			t.Errorf("%+v does not survive the store", h)
		}
	})
}
