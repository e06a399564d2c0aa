package links

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/treemark/treemark/internal/cache"
	"github.com/treemark/treemark/internal/dev/gittest"
	"github.com/treemark/treemark/internal/git"
)

func TestAnchors(t *testing.T) {
	for source, want := range map[string]string{
		"# Hello, World!":                       "hello-world",
		"## `go test -run` & *more*":            "go-test--run--more",
		"# snake_case v1.2 (new)":               "snake_case-v12-new",
		"# Über 设置 हिन्दी":                      "über-设置-हिन्दी",
		"# İletişim Ⓐ":                          "i\u0307letişim-ⓐ",
		"# 🚀 Start":                             "-start",
		"# [A link](x.md) ![badge](https://b)":  "a-link-",
		"# Q &amp; A\\_1":                       "q--a_1",
		"# A\n# A\n# A-1\n# A":                  "a a-1 a-1-1 a-2",
		"# Old\r# Mac":                          "mac old",
		"Setext\n---":                           "setext",
		"```\n# code\n```\n<!-- <a id=x> -->":   "",
		"---\ntitle: front\n---\n# After":       "after",
		"<h2 align=center>In <b>HTML</b></h2>":  "in-html",
		"a <a name='Old'></a> <i id=\"b\"></i>": "b old",
	} {
		if got := strings.Join(parse([]byte(source)).Anchors, " "); got != want {
			t.Errorf("%q has the anchors %q, want %q", source, got, want)
		}
	}
}

// The lines that start with "!!" hold a broken link.
const document = `# Top Part
[a](../README.md) [b](/README.md#usage) [c](./) [d](..#usage) [e](#top-part) [f](#) [g](#Top-Part)
[h](a%20b.md#%E8%AE%BE%E7%BD%AE) [i](<a b.md>) [j](../main.go#L3) [k](../README.md?plain=1#L1) [l](100%.txt)
[m](https://example.invalid/x) [n](mailto:a@b) [o](//example.invalid) [p](../../../issues/1) [q](linked/README.md#usage)
` + "`[code](none)`" + ` \[escaped](none) a note[^1]
!![a](none.md)
!!![image](none.png)
!![a](#none)
!![a](../README.md#none)
!![a](../readme.md)
!![a](../../outside.md)
!![a](linked/none.md)
!![a](loop)
!![a](../main.go/below)
!![reference][r]
!!text <img alt="a > b" src="none.png">

    [indented](none)

<p>
!!<a href='none.md'>a</a>
!!<source srcset="../main.go 1x, none.png 2x">
<source srcset="https://example.invalid/w_1,h_2/a.png"> <img src="/../other-branch/a.png">
<!-- <a href="commented.md"> -->
</p>

| table |
|---|
!!| [a](none.md) |

[r]: none.md
[^1]: word
!![^2]: see [a](none.md)
`

func TestCheck(t *testing.T) {
	scratch := gittest.Enter(t)
	var want []int
	for i, line := range strings.Split(document, "\n") {
		if strings.HasPrefix(line, "!!") {
			want = append(want, i+1)
		}
	}
	clean := strings.ReplaceAll(document, "\n!!", "\n")
	scratch.Write("docs/clean.md", clean)
	scratch.Write("docs/windows.md", "\uFEFF"+strings.ReplaceAll(clean, "\n", "\r\n"))
	scratch.Write("docs/a b.md", "# 设置")
	scratch.Write("docs/100%.txt", "")
	scratch.Write("README.md", "## Usage")
	scratch.Write("main.go", "")
	for name, target := range map[string]string{"linked": "..", "loop": "loop"} {
		if err := os.Symlink(target, filepath.Join(scratch.Dir, "docs", name)); err != nil {
			t.Skip(err)
		}
	}
	head := scratch.Commit("Start")
	repo, err := git.Open(t.Context(), scratch.Dir)
	if err != nil {
		t.Fatal(err)
	}
	listing, err := repo.List(t.Context(), head)
	if err != nil {
		t.Fatal(err)
	}
	store := cache.InMemory()
	for _, run := range []string{"parsed", "remembered"} {
		broken, err := FindBroken(t.Context(), repo, listing, Documents(listing, nil), store.Table(TableName))
		if err != nil || len(broken) != 2 {
			t.Fatalf("%s: got %v, %v", run, broken, err)
		}
		for name, links := range broken {
			var got []int
			for _, l := range links {
				got = append(got, l.Line)
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s, %s: broken on lines %v, want %v: %v", run, name, got, want, links)
			}
		}
	}
}

func TestEachHeadingGetsAnAnchorOfItsOwn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		headings := rapid.SliceOf(rapid.SampledFrom([]string{"# a\n", "# A!\n", "# a-1\n", "# a 1 1\n", "# ?\n"})).Draw(t, "headings")
		if anchors := slices.Compact(parse([]byte(strings.Join(headings, ""))).Anchors); len(anchors) != len(headings) {
			t.Fatalf("the anchors are %q", anchors)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(document)
	f.Fuzz(func(t *testing.T, source string) {
		source = "\n" + strings.ReplaceAll(source, "\r", "")
		clean := parse([]byte(source))
		if windows := parse([]byte(strings.ReplaceAll(source, "\n", "\r\n"))); !reflect.DeepEqual(clean, windows) {
			t.Errorf("with CRLF it is %v, and without %v", windows, clean)
		}
	})
}
