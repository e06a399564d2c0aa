package scaffold

import "strings"

// WithParagraph returns text with a paragraph at its end, after an empty line and with text's line ends.
func WithParagraph(text, paragraph string) string {
	if text != "" {
		paragraph = "\n" + paragraph
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		paragraph = "\n" + paragraph
	}
	if strings.Contains(text, "\r\n") {
		paragraph = strings.ReplaceAll(paragraph, "\n", "\r\n")
	}
	return text + paragraph
}
