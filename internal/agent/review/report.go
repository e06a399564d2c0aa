package review

import (
	"errors"
	"fmt"
	"strings"
)

// A statement is a line of the form "KEY: value" in a report.
type statement struct {
	value string
	// quoted means that it is set off as someone else's words.
	quoted bool
	// given means that the reviewer was given the same line, and echoed that it came with a neighbour.
	given, echoed bool
}

func (s statement) counts() bool { return !s.quoted && !s.echoed }

// bare takes off a line what a diff, a quotation or a list puts before it.
func bare(line string) string { return strings.TrimSpace(strings.TrimLeft(line, "+-> \t")) }

// cutKey reads "KEY: value" through any Markdown emphasis, in any letter case.
func cutKey(line, key string) (value string, ok bool) {
	const emphasis = "*_`# \t"
	name, value, found := strings.Cut(line, ":")
	if !found || !strings.EqualFold(strings.Trim(name, emphasis), key) {
		return "", false
	}
	return strings.Trim(value, emphasis+".!"), true
}

// filledLines returns the lines that hold something, with an empty one at each end.
func filledLines(text string) []string {
	lines := []string{""}
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		line = strings.TrimRight(line, " \t\r\n")
		if line != "" {
			lines = append(lines, line)
		}
	}
	return append(lines, "")
}

// statements finds a key in the report of a reviewer that was given some input.
func statements(report, input, key string) (found []statement) {
	// A real verdict may read exactly like a line of the prompt. Only its neighbours tell an echo from it.
	type pair struct{ first, second string }
	given, together := map[string]bool{}, map[pair]bool{}
	lines := filledLines(input)
	for i, line := range lines {
		if _, ok := cutKey(bare(line), key); ok {
			given[bare(line)] = true
			together[pair{bare(lines[i-1]), bare(line)}], together[pair{bare(line), bare(lines[i+1])}] = true, true
		}
	}
	var fence string
	lines = filledLines(report)
	for i, line := range lines {
		text := strings.TrimSpace(line)
		if fence != "" && strings.HasPrefix(text, fence) && strings.Trim(text, fence[:1]) == "" {
			fence = ""
		} else if fence == "" && (strings.HasPrefix(text, "```") || strings.HasPrefix(text, "~~~")) {
			fence = text[:len(text)-len(strings.TrimLeft(text, text[:1]))]
		}
		value, ok := cutKey(bare(line), key)
		if !ok {
			continue
		}
		text, before, after := bare(line), bare(lines[i-1]), bare(lines[i+1])
		indented := line[0] == ' ' || line[0] == '\t'
		found = append(found, statement{
			value: value,
			quoted: fence != "" || text != strings.TrimSpace(line) ||
				indented && (given[text] || line[0] == '\t' || strings.HasPrefix(line, "    ")),
			given:  given[text],
			echoed: before != "" && together[pair{before, text}] || after != "" && together[pair{text, after}],
		})
	}
	return found
}

// findings returns a report without its closing lines. Shown those again, a
// reviewer that says the same as before would seem only to quote its input.
func findings(report string) string {
	var kept strings.Builder
	for line := range strings.Lines(report) {
		_, isVerdict := cutKey(bare(line), "verdict")
		if _, isReviewed := cutKey(bare(line), "reviewed"); !isVerdict && !isReviewed {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// resultOf is strict about an approval: "approve, once the test passes" is none.
func resultOf(value string) Result {
	value = strings.NewReplacer(" ", "_", "-", "_", `\`, "").Replace(strings.ToLower(value))
	switch {
	case value == "approve", value == "ship_it":
		return Approve
	case strings.HasPrefix(value, "request_changes"), strings.HasPrefix(value, "iterate"):
		return RequestChanges
	case strings.HasPrefix(value, "block"):
		return Block
	}
	return Error
}

var errNoVerdict = errors.New("the report has no VERDICT line of its own")

// verdictIn returns a report's last verdict that is the reviewer's own, or [Error] with the reason.
func verdictIn(report, input string) (Result, error) {
	result, err := Error, errNoVerdict
	for _, s := range statements(report, input, "verdict") {
		switch said := resultOf(s.value); {
		case s.counts() && said == Error:
			result, err = Error, fmt.Errorf("%.80q is not a verdict: it must be approve, request_changes or block", s.value)
		case s.counts():
			result, err = said, nil
		case result == Approve && said != Approve && !s.given:
			// It was not in the input, so it may be the reviewer's last word.
			result, err = Error, fmt.Errorf("the approval is followed by the verdict %.80q, set off like a quotation",
				s.value)
		}
	}
	return result, err
}

const shortestID = 7

// reviewedIn returns the one commit id, perhaps abbreviated, that a report says it is about.
func reviewedIn(report, input string) (id string, err error) {
	for _, s := range statements(report, input, "reviewed") {
		if !s.counts() {
			continue
		}
		named := strings.ToLower(s.value)
		if len(named) < shortestID || strings.Trim(named, "0123456789abcdef") != "" {
			return "", fmt.Errorf("REVIEWED must be followed by one commit id, not %.80q", s.value)
		}
		if !strings.HasPrefix(named, id) && !strings.HasPrefix(id, named) {
			return "", errors.New("the report's REVIEWED lines name several commits")
		}
		id = max(id, named)
	}
	if id == "" {
		return "", errors.New("the report has no line REVIEWED: <sha>")
	}
	return id, nil
}
