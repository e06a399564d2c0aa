package hygiene

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
)

// traits is all that the checks of text and size need to know of a file's content.
type traits struct {
	flags flag
	size  int64
	// trailing is the first line that ends in white space, and
	// trailingBesidesBreaks the first for which that is not a hard break. 0 means none.
	trailing, trailingBesidesBreaks int
	lines                           int
}

type flag uint

const (
	known flag = 1 << iota
	binary
	startsWithMark
	startsWithShebang
	lfsPointer
	endsBadly
	hasLF
	hasCRLF
	hasCR
)

func (t traits) has(f flag) bool { return t.flags&f != 0 }

func (t traits) encode() string {
	var text []byte
	for _, n := range []int64{int64(t.flags), t.size, int64(t.trailing), int64(t.trailingBesidesBreaks), int64(t.lines)} {
		text = append(strconv.AppendInt(text, n, 10), ' ')
	}
	return string(text)
}

// decodeTraits returns traits that are not known if the text is damaged.
func decodeTraits(text string) traits {
	var numbers [5]int64
	for i := range numbers {
		field, rest, _ := strings.Cut(text, " ")
		number, err := strconv.ParseInt(field, 10, 64)
		if err != nil {
			return traits{}
		}
		numbers[i] = number
		text = rest
	}
	return traits{
		flags: flag(numbers[0]), size: numbers[1],
		trailing: int(numbers[2]), trailingBesidesBreaks: int(numbers[3]), lines: int(numbers[4]),
	}
}

const (
	utf8Mark = "\uFEFF"
	// What git stores for a file in Git LFS or under git-crypt starts with one of these.
	lfsStart      = "version https://git-lfs.github.com/spec/"
	gitCryptStart = "\x00GITCRYPT\x00"
	// sniffed is how much of its start says whether a file is text.
	sniffed = 1024
	// lineTail is how much of a very long line's end is enough to judge it.
	lineTail = 8
)

// readTraits needs no more memory than the reader's buffer, however long the content or its lines.
func readTraits(content *bufio.Reader, size int64) (traits, error) {
	t := traits{flags: known, size: size}
	start, _ := content.Peek(sniffed) // Reading meets the same error.
	if slices.ContainsFunc(start, isControl) {
		t.flags |= binary
	}
	if bytes.HasPrefix(start, []byte(utf8Mark)) {
		t.flags |= startsWithMark
	}
	if bytes.HasPrefix(start, []byte("#!")) {
		t.flags |= startsWithShebang
	}
	if bytes.HasPrefix(start, []byte(lfsStart)) {
		t.flags |= lfsPointer
	}
	var tail []byte
	for !t.has(binary) {
		line, err := content.ReadSlice('\n')
		if len(tail) > 0 {
			line = append(tail, line...)
			tail = nil
		}
		switch {
		case err == nil:
			t.addLine(line)
		case errors.Is(err, bufio.ErrBufferFull):
			cut := len(line) - lineTail
			t.addText(line[:cut])
			tail = bytes.Clone(line[cut:])
		case errors.Is(err, io.EOF):
			if len(line) > 0 {
				t.addLine(line)
			}
			return t, nil
		default:
			return traits{}, err
		}
	}
	return t, nil
}

// isControl reports whether text never holds a byte. Bells, form feeds and escapes do occur.
func isControl(b byte) bool { return b < '\a' || b > '\r' && b < ' ' && b != 0x1b || b == 0x7f }

// addText takes a part of a line, without its ending.
func (t *traits) addText(text []byte) {
	if bytes.IndexByte(text, '\r') >= 0 {
		t.flags |= hasCR
	}
	if bytes.IndexByte(text, 0) >= 0 {
		t.flags |= binary
	}
}

func (t *traits) addLine(line []byte) {
	t.lines++
	text, ending := cutEnding(line)
	t.addText(text)
	switch string(ending) {
	case "\n":
		t.flags |= hasLF
	case "\r\n":
		t.flags |= hasCRLF
	case "\r":
		t.flags |= hasCR
	}
	t.flags &^= endsBadly
	if len(text) == 0 || len(ending) == 0 || text[len(text)-1] == '\r' {
		t.flags |= endsBadly
	}
	if len(text) == 0 || text[len(text)-1] > ' ' {
		return
	}
	if t.trailing == 0 && len(trimmed(text, false)) < len(text) {
		t.trailing = t.lines
	}
	if t.trailingBesidesBreaks == 0 && !bytes.Equal(trimmed(text, true), text) {
		t.trailingBesidesBreaks = t.lines
	}
}

// cutEnding divides a line into its text and its ending, which the last line may lack.
func cutEnding(line []byte) (text, ending []byte) {
	end := len(line)
	if end > 0 && line[end-1] == '\n' {
		end--
	}
	if end > 0 && line[end-1] == '\r' {
		end--
	}
	return line[:end], line[end:]
}

// hasBinaryName knows the formats that can look like text, and that a fix would ruin.
func hasBinaryName(file string) bool {
	const extensions = ".pdf .ai .eps .ps .rtf .a .ar .deb .tar .pbm .pgm .ppm .pnm .gif .bin .pkl .pickle"
	return slices.Contains(strings.Fields(extensions), strings.ToLower(path.Ext(file)))
}
