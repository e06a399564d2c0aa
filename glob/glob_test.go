package glob

import "testing"

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		list List
		path string
		want bool
	}{
		{List{"*.md"}, "a.md", true},
		{List{"*.md"}, "docs/a.md", false},
		{List{"./docs/"}, "docs/deep/a.md", true},
		{List{"docs"}, "docs2/a.md", false},
		{List{"!docs/a.md", "docs"}, "docs/a.md", false},
		{List{"!docs"}, "main.go", true},
		{List{Escape("[a]*!")}, "[a]*!", true},
		{nil, "main.go", false},
	} {
		if got := c.list.Match(c.path); got != c.want {
			t.Errorf("%q matches %q: %t", c.list, c.path, got)
		}
	}
}
