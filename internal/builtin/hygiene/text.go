package hygiene

import (
	"bytes"
	"context"
	"math/bits"
	"os"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/filetree"
)

func trailingWhitespace(settings checks.Settings, file filetree.Entry, t traits) (int, string) {
	line := t.trailing
	if line > 0 && settings.HardBreaks.Match(file.Path) {
		line = t.trailingBesidesBreaks
	}
	if line == 0 {
		return 0, ""
	}
	return line, "the line ends in white space"
}

// trimmed returns a line's text without the white space at its end, but for a hard break if those are kept.
func trimmed(text []byte, keepBreak bool) []byte {
	const hardBreak = "  "
	bare := bytes.TrimRight(text, " \t\v\f\r")
	if keepBreak && len(bare) > 0 && bytes.HasSuffix(text, []byte(hardBreak)) {
		return append(bytes.Clone(bare), hardBreak...)
	}
	return bare
}

func trimLines(settings checks.Settings, path string, content []byte) []byte {
	keepBreaks := settings.HardBreaks.Match(path)
	mended := make([]byte, 0, len(content))
	for line := range bytes.Lines(content) {
		text, ending := cutEnding(line)
		mended = append(mended, trimmed(text, keepBreaks)...)
		mended = append(mended, ending...)
	}
	return mended
}

func finalNewline(_ checks.Settings, _ filetree.Entry, t traits) (int, string) {
	if !t.has(endsBadly) {
		return 0, ""
	}
	return t.lines, "the file does not end in exactly one newline"
}

func endInOneNewline(_ checks.Settings, _ string, content []byte) []byte {
	text := bytes.TrimRight(content, "\r\n")
	rest := content[len(text):]
	switch {
	case len(text) == 0:
		return nil
	case len(rest) == 0:
		return append(text, commonestEnding(content)...)
	case bytes.HasPrefix(rest, []byte("\r\n")):
		return content[:len(text)+2]
	}
	return content[:len(text)+1]
}

func lineEndings(settings checks.Settings, _ filetree.Entry, t traits) (int, string) {
	switch {
	case settings.OnlyLF && t.has(hasCRLF|hasCR):
		return 0, "the file has line endings other than LF"
	case bits.OnesCount(uint(t.flags&(hasLF|hasCRLF|hasCR))) > 1:
		return 0, "the file mixes line endings"
	}
	return 0, ""
}

// commonestEnding prefers LF, then CRLF.
func commonestEnding(content []byte) string {
	crlf := bytes.Count(content, []byte("\r\n"))
	lf := bytes.Count(content, []byte("\n")) - crlf
	cr := bytes.Count(content, []byte("\r")) - crlf
	switch max(lf, crlf, cr) {
	case lf:
		return "\n"
	case crlf:
		return "\r\n"
	}
	return "\r"
}

func unifyEndings(settings checks.Settings, _ string, content []byte) []byte {
	ending := "\n"
	if !settings.OnlyLF {
		ending = commonestEnding(content)
	}
	content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	content = bytes.ReplaceAll(content, []byte("\r"), []byte("\n"))
	return bytes.ReplaceAll(content, []byte("\n"), []byte(ending))
}

func byteOrderMark(_ checks.Settings, _ filetree.Entry, t traits) (int, string) {
	if !t.has(startsWithMark) {
		return 0, ""
	}
	return 1, "the file starts with a byte order mark"
}

func removeMark(_ checks.Settings, _ string, content []byte) []byte {
	return bytes.TrimLeft(content, utf8Mark)
}

// maxMended is the size of the largest file that is corrected, which is done in memory.
const maxMended = 32 << 20

// fix corrects the snapshot's copy of each file that breaks the check. Other fixes may have changed it already.
func (k kind) fix(
	ctx context.Context, s *Survey, settings checks.Settings, x checks.Exec, wanted func(string) bool, report checks.Reporter,
) error {
	findings, err := k.findings(ctx, s, settings)
	if err != nil {
		return err
	}
	if k.exposedBy != nil {
		exposed, err := kind{find: k.exposedBy}.findings(ctx, s, settings)
		if err != nil {
			return err
		}
		findings = append(findings, exposed...)
	}
	var left []Finding
	for _, finding := range findings {
		path := finding.File.Path
		info, err := os.Lstat(x.Path(path))
		if err != nil || !info.Mode().IsRegular() || !wanted(path) {
			continue
		}
		if info.Size() > maxMended {
			finding.Problem += ", and it is too large to be fixed: correct it yourself"
			left = append(left, finding)
			continue
		}
		content, err := os.ReadFile(x.Path(path))
		if err != nil {
			return err
		}
		if bytes.IndexByte(content, 0) >= 0 {
			continue // A filter, or working-tree-encoding, made something else of the text.
		}
		if err := os.WriteFile(x.Path(path), k.mend(settings, path, content), info.Mode()); err != nil {
			return err
		}
	}
	if len(left) > 0 {
		report.Fail(checks.Failure{Output: listed(left)})
	}
	return nil
}
