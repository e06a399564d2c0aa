package links

import (
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"

	"github.com/treemark/treemark/internal/plaintext"
)

// An outline is all that matters of a Markdown file. It depends on nothing but the file's content.
type outline struct {
	Links   []link   `json:"l,omitempty"` // the relative ones
	Anchors []string `json:"a,omitempty"` // in lower case, sorted
}

type link struct {
	Line   int    `json:"n"`
	Target string `json:"t"`
}

var (
	markdown    = sync.OnceValue(func() parser.Parser { return parser.New() })
	frontMatter = lazy(`\A---[ \t]*\n(?:#.*\n)*[\w-]+:(?s:.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|\z)`)
	// A footnote's definition looks like a link's to a parser without that extension.
	footnote      = lazy(`(?m)^( {0,3})\[\^[^\]\s]+\]:`)
	htmlComment   = lazy(`(?s)<!--.*?(?:-->|\z)`)
	htmlTag       = lazy(`<[a-zA-Z](?:"[^"]*"|'[^']*'|[^'">])*>|</[^>]*>`)
	htmlAttribute = lazy(`([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'>]+))`)
	htmlHeading   = lazy(`(?is)<h[1-6](?:\s[^>]*)?>(.*?)</h[1-6]>`)
	external      = lazy(`^(?:[a-zA-Z][a-zA-Z0-9+.-]*:|//)`)
)

func lazy(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// blank hides text without moving what follows it.
func blank(hidden string) string {
	kept := []byte(hidden)
	for i := range kept {
		if kept[i] != '\n' {
			kept[i] = ' '
		}
	}
	return string(kept)
}

type outliner struct {
	outline
	source   []byte
	newlines []int
	slugs    map[string]int // how often each has been repeated
}

func parse(content []byte) outline {
	source := strings.ReplaceAll(plaintext.Decode(content), "\r", "\n") // CommonMark ends a line there too.
	if matter := frontMatter().FindString(source); matter != "" {
		source = blank(matter) + source[len(matter):]
	}
	if strings.Contains(source, "[^") {
		source = footnote().ReplaceAllString(source, "$1-  ") // A list item takes the same indented lines.
	}
	o := &outliner{source: []byte(source), slugs: map[string]int{}}
	for i, c := range o.source {
		if c == '\n' {
			o.newlines = append(o.newlines, i)
		}
	}
	_ = ast.Walk(markdown().Parse(o.source), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			o.visit(node)
		}
		return ast.WalkContinue, nil
	})
	slices.Sort(o.Anchors)
	return o.outline
}

func (o *outliner) visit(node ast.Node) {
	switch node := node.(type) {
	case *ast.Heading:
		o.addHeading(o.textOf(node))
	case *ast.Link:
		o.addLink(node.Pos(), node.Destination.Value(o.source))
	case *ast.Image:
		o.addLink(node.Pos(), node.Destination.Value(o.source))
	case *ast.RawHTML:
		if parts := node.Value.Indices(); len(parts) > 0 {
			o.addHTML(parts[0].Start, parts[len(parts)-1].Stop)
		}
	case *ast.HTMLBlock:
		if lines := node.Value.Segments(); len(lines) > 0 {
			o.addHTML(lines[0].Start, lines[len(lines)-1].Stop)
		}
	}
}

// textOf returns a node's text as a reader sees it.
func (o *outliner) textOf(node ast.Node) string {
	switch node := node.(type) {
	case *ast.Image:
		return ""
	case *ast.AutoLink:
		return node.Label.Value(o.source)
	case *ast.CodeSpan:
		return node.Value.Value(o.source)
	case *ast.Text:
		return node.Value.Value(o.source)
	}
	var all strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all.WriteString(o.textOf(child))
	}
	return all.String()
}

func (o *outliner) addLink(offset int, target string) {
	if target = strings.TrimSpace(target); target != "" && !external().MatchString(target) {
		before, _ := slices.BinarySearch(o.newlines, offset)
		o.Links = append(o.Links, link{Line: before + 1, Target: target})
	}
}

func (o *outliner) addHTML(start, stop int) {
	markup := htmlComment().ReplaceAllStringFunc(string(o.source[start:stop]), blank)
	for _, heading := range htmlHeading().FindAllStringSubmatch(markup, -1) {
		o.addHeading(html.UnescapeString(htmlTag().ReplaceAllString(heading[1], "")))
	}
	for _, tag := range htmlTag().FindAllStringIndex(markup, -1) {
		for _, attribute := range htmlAttribute().FindAllStringSubmatch(markup[tag[0]:tag[1]], -1) {
			switch value := html.UnescapeString(strings.Join(attribute[2:], "")); strings.ToLower(attribute[1]) {
			case "href", "src":
				o.addLink(start+tag[0], value)
			case "srcset": // "a.png 1x, b.png 2x"
				for candidate := range strings.SplitSeq(value, ", ") {
					address, _, _ := strings.Cut(strings.TrimSpace(candidate), " ")
					o.addLink(start+tag[0], address)
				}
			case "id", "name":
				o.Anchors = append(o.Anchors, normalAnchor(value))
			}
		}
	}
}

// normalAnchor drops what GitHub puts before every id, and lets links leave out.
func normalAnchor(anchor string) string { return strings.TrimPrefix(lower(anchor), "user-content-") }

// lower keeps the dot of İ, as Unicode's full mapping does and Go's does not.
func lower(text string) string { return strings.ToLower(strings.ReplaceAll(text, "İ", "i\u0307")) }

// addHeading numbers the repeats of a heading as GitHub does: a, a-1, a-2.
func (o *outliner) addHeading(heading string) {
	first := slug(heading)
	anchor := first
	for {
		if _, taken := o.slugs[anchor]; !taken {
			break
		}
		o.slugs[first]++
		anchor = first + "-" + strconv.Itoa(o.slugs[first])
	}
	o.slugs[anchor] = 0
	o.Anchors = append(o.Anchors, anchor)
}

// slug is GitHub's anchor for a heading: in lower case, without punctuation
// and symbols, and with a hyphen for each space.
func slug(heading string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ', r == '-':
			return '-'
		case unicode.In(r, unicode.Letter, unicode.Other_Alphabetic, unicode.Mark, unicode.Nd, unicode.Nl, unicode.Pc):
			return r
		}
		return -1
	}, lower(heading))
}
