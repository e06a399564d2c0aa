package glob

import "strings"

// Escape returns the pattern that matches exactly this text.
func Escape(text string) string {
	var pattern strings.Builder
	for i := range len(text) {
		if strings.IndexByte(`\*?[]{}!`, text[i]) >= 0 {
			pattern.WriteByte('\\')
		}
		pattern.WriteByte(text[i])
	}
	return pattern.String()
}
