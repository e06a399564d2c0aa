package config

import (
	"strings"
	"testing"
)

func TestMinVersion(t *testing.T) {
	for _, test := range []struct{ source, running, want string }{
		{`min_version = "1.2.0"`, "v1.2.0", ""},
		{`min_version = "v1.2"`, "v1.10.0", ""},
		{`min_version = "1.2.0"`, "v1.2.0+dirty", ""},
		{`min_version = "1.2.0"`, "(devel)", ""},
		{`# min_version = "9"`, "v1.0.0", ""},
		{`min_version = "1.2.0"`, "v1.2.0-rc.1", "needs Treemark v1.2.0 or newer, and this is v1.2.0-rc.1"},
		{`min_version = "1.10"`, "v1.9.0", "cmd/treemark@v1.10.0"},
		{"future = 1\ncarry = true\nmin_version = '2'", "v1.0.0", "treemark.toml:3: min_version: this repository needs"},
		{`min_version = ">=1.2"`, "v1.2.0", "is not a version"},
		{`min_version = ""`, "(devel)", "is not a version"},
	} {
		c := &Config{source: test.source}
		got := ""
		if err := c.checkMinVersion(func() string { return test.running }); err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("%s under %s: got %q, want %q", test.source, test.running, got, test.want)
		}
	}
}
