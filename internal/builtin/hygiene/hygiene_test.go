package hygiene

import (
	"bufio"
	"bytes"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/glob"
)

func traitsOf(t rapid.TB, content []byte, buffer int) traits {
	found, err := readTraits(bufio.NewReaderSize(bytes.NewReader(content), buffer), int64(len(content)))
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func drawText(t *rapid.T) []byte {
	piece := rapid.SampledFrom([]string{"a", "é", " ", "  ", "\t", "\n", "\r\n", "\r", utf8Mark, strings.Repeat("x", 13)})
	return []byte(strings.Join(rapid.SliceOfN(piece, 0, 12).Draw(t, "pieces"), ""))
}

func TestAFixChangesExactlyWhatItsCheckRefuses(t *testing.T) {
	file := filetree.Entry{Path: "a.md"}
	pairs := []struct {
		judge judge
		mend  func(checks.Settings, string, []byte) []byte
	}{
		{trailingWhitespace, trimLines}, {finalNewline, endInOneNewline}, {lineEndings, unifyEndings}, {byteOrderMark, removeMark},
	}
	rapid.Check(t, func(t *rapid.T) {
		content := drawText(t)
		settings := checks.Settings{OnlyLF: rapid.Bool().Draw(t, "only_lf")}
		if rapid.Bool().Draw(t, "hard_breaks") {
			settings.HardBreaks = glob.List{"*.md"}
		}
		for i, pair := range pairs {
			mended := pair.mend(settings, file.Path, bytes.Clone(content))
			_, before := pair.judge(settings, file, traitsOf(t, content, 4096))
			_, after := pair.judge(settings, file, traitsOf(t, mended, 4096))
			if after != "" || (before == "") != bytes.Equal(mended, content) {
				t.Fatalf("check %d says %q of %q, and %q of its fix %q", i, before, content, after, mended)
			}
			words := func(text []byte) string {
				return strings.Join(strings.Fields(strings.ReplaceAll(string(text), utf8Mark, "")), " ")
			}
			if words(mended) != words(content) {
				t.Fatalf("fix %d made %q of %q", i, mended, content)
			}
		}
	})
}

func TestTraitsDependOnNeitherTheBufferNorTheTable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		content := drawText(t)
		whole := traitsOf(t, content, 4096)
		if inPieces := traitsOf(t, content, 16); inPieces != whole || decodeTraits(whole.encode()) != whole {
			t.Fatalf("%q has the traits %+v, and in pieces %+v", content, whole, inPieces)
		}
	})
}

func TestSyntax(t *testing.T) {
	strict := format{parse: yamlLoader{}.parse}
	several := format{parse: yamlLoader{multipleDocuments: true}.parse}
	lax := format{parse: yamlLoader{syntaxOnly: true}.parse}
	json := format{parse: parseJSON}
	toml := format{parse: parseTOML}
	const sound = -1
	for _, test := range []struct {
		format format
		text   string
		line   int
	}{
		{strict, "", sound},
		{strict, "\uFEFF---\r\na: &x {b: !!str 1}\r\nc: {<<: *x}\r\n", sound},
		{strict, "%YAML 1.2\n---\n1: a\n'1': b\n", sound},
		{strict, "a: b: c\n", 1},
		{strict, "a: 1\nb: *nothing\nc: 2\n", 2},
		{strict, "a: 1\nb: \x01\nc: 2\n", 2},
		{strict, "a: 1\nb: \xff\n", 2},
		{strict, "top:\n  a: 1\n  b: 2\n c: 3\nd: 4\n", 4},
		{strict, "a: 1\nb: 2\na: 3\n", 3},
		{strict, "a: 1\n---\nb: 2\n", 2},
		{several, "a: 1\n---\nb: 2\n", sound},
		{several, "a: 1\n---\nb: !Ref c\n", 3},
		{lax, "a: 1\n---\nb: !Ref c\n", sound},
		{lax, "a: 1\n---\nb: c: d\n", 3},
		{lax, strings.Repeat("- a\n", maxParsedItems), 0},
		{json, "\uFEFF" + `{"a": {"a": "\":"}, "b": [{"a": 1}, {"a": 1e999}]}`, sound},
		{json, lfsStart + "v1\n", sound},
		{json, "", 1},
		{json, "[\n1,\n]\n", 3},
		{json, "{}\n{}", 2},
		{json, "{\"a\": {},\n\"\\u0061\": 2}", 2},
		{toml, "a = 1\n[b]\na = 1\n", sound},
		{toml, "a = 1\nb = \n", 2},
		{toml, "a = 1\na = 2\n", 2},
	} {
		line, problem := test.format.judge([]byte(test.text))
		if problem == "" {
			line = sound
		}
		if line != test.line {
			t.Errorf("%.60q: got line %d (%s), want %d", test.text, line, problem, test.line)
		}
	}
}
