package gotest

import (
	"bytes"
	"path"
	"strconv"
	"strings"

	"golang.org/x/mod/module"

	"github.com/treemark/treemark/internal/plaintext"
)

// A Verdict is how `go test` says that one package ended.
type Verdict struct {
	Package string
	Passed  bool
	// BuildFailed means that no test ran. The reason is on standard error.
	BuildFailed bool
	Seconds     float64
	// Output is what was printed since the last verdict, or the two ends of that.
	Output string
}

// Output is a writer for the standard output of `go test` on a list of packages.
//
// A failing test may print a line that looks like a verdict. The real one still
// follows, so a caller must let any failure of a package outweigh its pass.
type Output struct {
	// Packages holds the import paths that were asked for.
	Packages map[string]bool
	// OnVerdict is called as each package ends.
	OnVerdict func(Verdict)

	line    []byte
	midLine bool
	printed plaintext.Excerpt
}

// maxLine is far above the length of a verdict.
const maxLine = 64 << 10

func (o *Output) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		o.line = append(o.line, piece...)
		isWhole := piece[len(piece)-1] == '\n'
		if !isWhole && len(o.line) < maxLine {
			continue
		}
		_, _ = o.printed.Write(o.line)
		if verdict, ok := o.verdictIn(string(o.line)); ok && isWhole && !o.midLine {
			verdict.Output = o.printed.String()
			o.printed = plaintext.Excerpt{}
			o.OnVerdict(verdict)
		}
		o.line = o.line[:0]
		o.midLine = !isWhole
	}
	return len(data), nil
}

func (o *Output) verdictIn(line string) (Verdict, bool) {
	word, rest, _ := strings.Cut(line, "\t")
	fields := strings.Fields(rest)
	if len(fields) < 2 || !o.Packages[fields[0]] {
		return Verdict{}, false
	}
	verdict := Verdict{Package: fields[0], BuildFailed: strings.HasSuffix(strings.TrimSpace(rest), " failed]")}
	verdict.Seconds, _ = strconv.ParseFloat(strings.TrimSuffix(fields[1], "s"), 64)
	// With coverage, a package without tests gets a line that starts with nothing.
	verdict.Passed = word == "ok  " || word == "?   " || word == "" && fields[1] == "coverage:"
	return verdict, verdict.Passed || word == "FAIL"
}

// Rest returns what was printed after the last verdict.
func (o *Output) Rest() string { return o.printed.String() + string(o.line) }

// BinaryName is the name that go gives the test binary of a package.
func BinaryName(importPath string) string {
	if prefix, version, ok := module.SplitPathVersion(importPath); ok && strings.HasPrefix(version, "/") {
		importPath = prefix
	}
	return path.Base(importPath) + ".test"
}
