// Package report prints outcomes for people. Results go to standard output,
// and a live status line to standard error if that is a terminal.
package report

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/marker"
)

// A Printer prints one run. It is the run's [engine.Progress], and then takes
// the outcome.
type Printer struct {
	// Commands spells the commands that it advises.
	Commands Commands
	// MaxLines, if set, bounds the lines of failures that it prints. Set it only where `treemark log` has the rest.
	MaxLines int
	// TestFlags is the flags for go test that a rerun needs too.
	TestFlags []string

	out    io.Writer
	colour bool

	mu      sync.Mutex
	status  statusLine
	width   int // of the longest name
	printed map[string]bool
	// failures is what has been printed of them.
	failures failureLog
}

// New returns a printer. Call [Printer.Close] when the run has ended.
func New(stdout, stderr io.Writer) *Printer {
	p := &Printer{out: stdout, printed: map[string]bool{}}
	p.colour = Terminal(stdout) != nil && os.Getenv("NO_COLOR") == ""
	p.failures.count = map[string]int{}
	p.status.start(Terminal(stderr), &p.mu)
	return p
}

// Terminal returns the terminal that w is, or nil.
func Terminal(w io.Writer) *os.File {
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		return file
	}
	return nil
}

// Close removes the status line.
func (p *Printer) Close() { p.status.stop(&p.mu) }

// Planned implements [engine.Progress].
func (p *Printer) Planned(checks []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.status.waiting = false
	for _, name := range checks {
		p.width = max(p.width, utf8.RuneCountInString(name))
	}
}

// Started implements [engine.Progress].
func (p *Printer) Started(check string, units int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.status.add(check, units)
	if p.failures.count[check] > 0 {
		p.failures.count[check] = 0
		p.status.erase()
		p.endFailures()
		fmt.Fprintf(p.out, "%s runs again, since another check disturbed it: ignore its failures above\n", check)
	}
}

// Waiting implements [engine.LiveProgress].
func (p *Printer) Waiting(check string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.status.waiting {
		return
	}
	p.status.waiting = true
	p.status.erase()
	fmt.Fprintf(p.out, "%s  for another run, which is at work on %s\n", p.paint(yellow, "waiting"), check)
}

// Write prints a check's own output as it comes, in place of the status line.
func (p *Printer) Write(data []byte) (int, error) {
	p.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.failures.held = true
	return p.out.Write(data)
}

// Advanced implements [engine.Progress].
func (p *Printer) Advanced(check string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.status.advance(check)
}

// Finished prints a check's line, after those of its failures that have not been printed yet.
func (p *Printer) Finished(check *engine.CheckOutcome) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.status.remove(check.Name)
	p.status.erase()
	p.printed[check.Name] = true
	if check.Unnamed {
		return
	}
	for _, failure := range check.Failures[min(p.failures.count[check.Name], len(check.Failures)):] {
		p.printFailure(check.Name, failure)
	}
	if check.SoFar != "" {
		p.printFailure(check.Name, engine.Failure{Output: check.SoFar})
	}
	p.endFailures()
	more := p.paint(dim, p.Commands.Within(detail(check)))
	line := fmt.Sprintf("%s  %-*s  %s", p.label(check.Status), p.width, check.Name, more)
	fmt.Fprintln(p.out, strings.TrimRight(line, " "))
}

// detail is what a check's line says after its name.
func detail(check *engine.CheckOutcome) string {
	if check.Status == engine.Broken {
		return check.Reason
	}
	var parts []string
	if check.Seconds > 0 {
		parts = append(parts, Duration(check.Seconds), share(check))
	}
	parts = append(parts, check.Reason, testCounts(check))
	if len(check.Unfinished) > 0 {
		parts = append(parts, "still running: "+plaintext.List(check.Unfinished))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// share says how much of a check ran.
func share(check *engine.CheckOutcome) string {
	noun := cmp.Or(check.Unit, "unit")
	switch {
	case check.Total <= 1:
		return ""
	case check.Reused == 0:
		return plaintext.Count(check.Total, noun)
	default:
		return fmt.Sprintf("%d of %s", check.Total-check.Reused, plaintext.Count(check.Total, noun))
	}
}

// Outcome prints an outcome's [Printer.Details] and its [Printer.Verdict].
func (p *Printer) Outcome(o *engine.Outcome) {
	p.Details(o)
	fmt.Fprint(p.out, p.Verdict(o))
}

// Details prints the checks that have not been printed yet, the tests that need a look, and the notes.
func (p *Printer) Details(o *engine.Outcome) {
	p.Close()
	p.Checks(o.Checks)
	p.flakyTests(o)
	p.notes(o)
	p.failedTests(o)
	if p.failures.isCut {
		fmt.Fprintf(p.out, "Some output is left out. To see it all: %s\n", p.command("treemark log"))
	}
}

// Checks prints each check that has not been printed yet.
func (p *Printer) Checks(checks []*engine.CheckOutcome) {
	for _, check := range checks {
		p.Planned([]string{check.Name})
	}
	for _, check := range checks {
		if !p.printed[check.Name] {
			p.Finished(check)
		}
	}
}

func (p *Printer) notes(o *engine.Outcome) {
	for _, note := range o.Notes {
		note = strings.ReplaceAll(p.Commands.Within(note), "\n", "\n      ")
		fmt.Fprintf(p.out, "%s %s\n", p.paint(yellow, "note:"), note)
	}
}

// Duration writes seconds with as much precision as a person cares for.
func Duration(seconds float64) string {
	switch {
	case seconds < 1:
		return fmt.Sprintf("%.0fms", seconds*1000)
	case seconds < 60:
		return fmt.Sprintf("%.1fs", seconds)
	default:
		return fmt.Sprintf("%dm%02ds", int(seconds)/60, int(seconds)%60)
	}
}

// Select Graphic Rendition codes.
const (
	bold   = "1"
	dim    = "2"
	red    = "1;31"
	green  = "32"
	yellow = "33"
)

func (p *Printer) paint(code, text string) string {
	if !p.colour || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

func (p *Printer) label(status engine.Status) string {
	code := yellow
	switch status {
	case engine.Passed, engine.Cached:
		code = green
	case engine.Failed, engine.Broken:
		code = red
	}
	return p.paint(code, fmt.Sprintf("%-7s", status))
}

// Where says on which other machine a tree passed, or nothing if it passed here.
func Where(remote *marker.Remote) string {
	if remote == nil {
		return ""
	}
	system := strings.TrimSuffix(remote.Platform+", "+remote.Go, ", ")
	return plaintext.QuoteIfUnsafe(fmt.Sprintf(" on %s (%s)", remote.Host, system))
}
