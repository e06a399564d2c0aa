package report

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/plaintext"
)

const (
	// UsualLines is the [Printer.MaxLines] of a command or a hook: about two screens.
	UsualLines = 100
	// leastLines is what a check's first failure may take even when other checks have used up the lines.
	leastLines = 8
	// maxLineBytes cuts a line such as a whole minified file.
	maxLineBytes = 1000
)

// A failureLog is what a printer has printed of the failures. The printer's lock guards it.
type failureLog struct {
	// count is how many of each check's failures it has been given.
	count map[string]int
	lines int
	// open is the check whose failure was the last thing printed, if any.
	open string
	// held means that a check's own output is being printed, so failures wait until their check has ended.
	held bool
	// isCut means that something was left out.
	isCut bool
}

// Found implements [engine.LiveProgress].
func (p *Printer) Found(check string, failure engine.Failure) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.failures.held {
		p.status.erase()
		p.printFailure(check, failure)
	}
}

func (p *Printer) printFailure(check string, failure engine.Failure) {
	log := &p.failures
	log.count[check]++
	if strings.TrimSpace(failure.Output) == "" {
		return
	}
	lines := slices.Collect(strings.Lines(failure.Output))
	if p.MaxLines > 0 {
		room := min(p.MaxLines-log.lines, p.MaxLines*3/5)
		if room < min(leastLines, len(lines)) && log.count[check] > 1 {
			log.isCut = true
			return
		}
		lines = log.abridge(lines, max(room, min(leastLines, p.MaxLines+2)))
		log.lines += len(lines)
	}
	if log.open != check {
		log.open = check
		fmt.Fprintf(p.out, "\n%s\n", p.paint(red, check+":"))
	}
	for _, line := range lines {
		fmt.Fprint(p.out, "  ", line)
	}
}

// abridge keeps the start, where the first error is, and the end, where the summary
// is. Of a crash it keeps the first lines instead, since a stack trace ends with the least.
func (log *failureLog) abridge(lines []string, room int) []string {
	if len(lines) > room {
		tail := room / 4
		head := room - tail - 1
		from := len(lines) - tail
		if crash := slices.IndexFunc(lines[head:from], isCrash); crash >= 0 {
			from = head + crash
		}
		lines = slices.Concat(lines[:head], gap(from-head), lines[from:from+tail], gap(len(lines)-from-tail))
		log.isCut = true
	}
	for i, line := range lines {
		if len(line) <= maxLineBytes {
			continue
		}
		end := maxLineBytes
		for end > 0 && !utf8.RuneStart(line[end]) {
			end--
		}
		lines[i] = line[:end] + "…\n"
		log.isCut = true
	}
	return lines
}

func isCrash(line string) bool {
	return strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")
}

// gap returns the line that stands for so many, if there are any.
func gap(lines int) []string {
	if lines == 0 {
		return nil
	}
	return []string{fmt.Sprintf("[%s left out]\n", plaintext.Count(lines, "line"))}
}

// endFailures parts the failures above from the line that follows.
func (p *Printer) endFailures() {
	if p.failures.open != "" {
		p.failures.open = ""
		fmt.Fprintln(p.out)
	}
}
