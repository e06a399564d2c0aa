package conventions

import (
	"slices"
	"strings"
	"unicode"
)

// SuppressionWord starts an excuse. The ids of the rules follow it, then the reason.
const SuppressionWord = "treemark:allow"

// Suppressed reports whether a line is excused from a rule: by a comment on it, or
// by one that has the line above to itself. An excuse without a reason is void.
func Suppressed(id, above, line string) bool {
	if lead, _, found := strings.Cut(above, SuppressionWord); found && !hasWords(lead) && excuses(id, above) {
		return true
	}
	return excuses(id, line)
}

func excuses(id, line string) bool {
	for _, excuse := range strings.Split(line, SuppressionWord)[1:] {
		words := strings.Fields(excuse)
		if len(words) > 1 && slices.Contains(strings.Split(strings.TrimSuffix(words[0], ":"), ","), id) &&
			isReason(words[1:]) {
			return true
		}
	}
	return false
}

// isReason refuses the bare end of a comment, and the placeholder in [HowToSuppress].
func isReason(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return hasWords(word) && word != "REASON" })
}

// HowToSuppress says how to excuse a line from a rule.
func HowToSuppress(id string) string {
	return "To excuse a line, put this in a comment on it or above it: " + SuppressionWord + " " + id + " REASON"
}

func hasWords(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}
