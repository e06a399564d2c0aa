package commitrules

import (
	"bytes"
	"encoding/base64"
)

// An encodedKeys finds private keys that are in base64 as a whole, header and
// all, as in a Kubernetes Secret. The base64 may be wrapped over several lines.
type encodedKeys struct {
	// wrapped is the end of the base64 on the lines just before.
	wrapped []byte
}

// wrappedKept is enough for a header, its fields and the start of the key.
const wrappedKept = 320

// foundIn reports whether a line, with those before it, holds such a key.
func (e *encodedKeys) foundIn(line []byte) bool {
	text := bytes.TrimSpace(line)
	if len(e.wrapped) > 0 {
		text = append(e.wrapped, text...)
	}
	if holdsEncodedKey(text) {
		e.reset()
		return true
	}
	// Base64 is wrapped at 60 columns or more.
	const shortestWrapped = 40
	run := text[runStart(text, len(text), wrappedKept):]
	if len(run) < shortestWrapped || len(bytes.TrimSpace(line)) == 0 {
		run = nil
	}
	e.wrapped = append(e.wrapped[:0], run...)
	return false
}

func (e *encodedKeys) reset() { e.wrapped = e.wrapped[:0] }

func holdsEncodedKey(text []byte) bool {
	// " PRIVATE KEY" has three spellings, by where it starts in a group of three bytes. Each of these is whole groups.
	for _, clue := range [...]string{"IFBSSVZBVEUgS0VZ", "UFJJVkFURSBL", "UklWQVRFIEtF"} {
		for from := 0; ; {
			at := bytes.Index(text[from:], []byte(clue))
			if at < 0 {
				break
			}
			if isKey(decodeAround(text, from+at)) {
				return true
			}
			from += at + len(clue)
		}
	}
	return false
}

// decodeAround decodes the base64 on both sides of a place where a group starts.
func decodeAround(text []byte, at int) []byte {
	const group, before, after = 4, 40, 400
	start := at - (at-runStart(text, at, before))/group*group
	end := at
	for end < min(len(text), at+after) && isBase64(text[end]) {
		end++
	}
	end -= (end - start) % group
	decoded, _ := base64.StdEncoding.AppendDecode(nil, text[start:end]) // Whole groups of the alphabet cannot fail.
	return decoded
}

// runStart returns where the base64 that ends at a place begins, looking back no further than limit.
func runStart(text []byte, end, limit int) int {
	start := end
	for start > max(0, end-limit) && isBase64(text[start-1]) {
		start--
	}
	return start
}

func isBase64(b byte) bool {
	return b|0x20 >= 'a' && b|0x20 <= 'z' || b >= '0' && b <= '9' || b == '+' || b == '/'
}

// isKey reports whether text holds a private key's header with the key after it.
func isKey(text []byte) bool {
	afterHeader := false
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		if rest, _, found := afterKeyHeader(line); found {
			afterHeader = true
			line = rest
		}
		if !afterHeader {
			continue
		}
		material, undecided := readKeyBody(line)
		if material {
			return true
		}
		afterHeader = undecided
	}
	return false
}
