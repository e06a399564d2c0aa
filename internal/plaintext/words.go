package plaintext

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// QuoteIfUnsafe returns s if it is safe to print as it is, and else in Go's quotes. A
// name then cannot start a new line of output or drive the terminal.
func QuoteIfUnsafe(s string) string {
	if strings.ContainsFunc(s, func(r rune) bool { return unicode.IsControl(r) || r == utf8.RuneError }) {
		return strconv.Quote(s)
	}
	return s
}

// StripControl returns a program's output without the control characters that could
// drive the terminal. Newlines and tabs stay.
func StripControl(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// Ago says roughly how long ago something was.
func Ago(then time.Time) string {
	age := time.Since(then)
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{24 * time.Hour, "day"}, {time.Hour, "hour"}, {time.Minute, "minute"}} {
		if age >= unit.size {
			return Count(int(age/unit.size), unit.name) + " ago"
		}
	}
	return "just now"
}

// Count writes a number with its noun, such as "1 file" or "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// List lists the first few of some paths or commits, for a message.
func List(items []string) string {
	const shown = 5
	var names []string
	for _, item := range items[:min(len(items), shown)] {
		names = append(names, QuoteIfUnsafe(item))
	}
	if len(items) > shown {
		names = append(names, fmt.Sprintf("and %d more", len(items)-shown))
	}
	return strings.Join(names, ", ")
}
