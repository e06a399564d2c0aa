// Package plaintext reads files as people save them, and words things for people to read.
package plaintext

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns content as UTF-8, with no byte order mark and with \n line ends.
func Decode(content []byte) string {
	// Neither the decoders nor Nop can fail: what is invalid is replaced or kept.
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return strings.ReplaceAll(string(decoded), "\r\n", "\n")
}
