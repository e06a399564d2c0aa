package conventions

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// A linePattern finds the lines that match a regular expression.
type linePattern struct {
	*regexp.Regexp
	// needles are strings of which every match holds one. Searching for them
	// rules out most text far faster than the expression can.
	needles []string
}

// newLinePattern takes an expression that the configuration has found valid.
func newLinePattern(expression string) linePattern {
	parsed, _ := syntax.Parse(expression, syntax.Perl)
	return linePattern{regexp.MustCompile(expression), needles(parsed)}
}

// needles returns nil if it knows of none.
func needles(node *syntax.Regexp) (found []string) {
	switch node.Op {
	case syntax.OpLiteral:
		// The replacement character also matches any byte that is not UTF-8.
		if node.Flags&syntax.FoldCase == 0 && !slices.Contains(node.Rune, utf8.RuneError) {
			return []string{string(node.Rune)}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return needles(node.Sub[0])
	case syntax.OpConcat:
		for _, part := range node.Sub {
			if candidates := needles(part); shortest(candidates) > shortest(found) {
				found = candidates
			}
		}
	case syntax.OpAlternate:
		for _, branch := range node.Sub {
			candidates := needles(branch)
			if candidates == nil {
				return nil
			}
			found = append(found, candidates...)
		}
	}
	return found
}

func shortest(texts []string) int {
	if len(texts) == 0 {
		return 0
	}
	return len(slices.MinFunc(texts, func(a, b string) int { return len(a) - len(b) }))
}

func (p linePattern) mayMatch(text string) bool {
	return p.needles == nil || slices.ContainsFunc(p.needles, func(needle string) bool {
		return strings.Contains(text, needle)
	})
}

func (p linePattern) find(f *file) (numbers []int) {
	if !p.mayMatch(f.text) {
		return nil
	}
	for i, line := range f.lines() {
		if p.mayMatch(line) && p.MatchString(line) {
			numbers = append(numbers, i+1)
		}
	}
	return numbers
}

// required finds fault with a file that an expression does not match.
func required(expression string) func(*file) []int {
	pattern := regexp.MustCompile("(?m)" + expression)
	return func(f *file) []int {
		if pattern.MatchString(f.text) {
			return nil
		}
		return []int{0}
	}
}
