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
	out    io.Writer
	colour bool

	mu      sync.Mutex
	status  statusLine
	width   int // of the longest name
	printed map[string]bool
}

// New returns a printer. Call [Printer.Close] when the run has ended.
func New(stdout, stderr io.Writer) *Printer {
	p := &Printer{out: stdout, colour: terminal(stdout) != nil && os.Getenv("NO_COLOR") == "", printed: map[string]bool{}}
	p.status.start(terminal(stderr), &p.mu)
	return p
}

func terminal(w io.Writer) *os.File {
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		return file
	}
	return nil
}

// Close removes the status line.
func (p *Printer) Close() { p.status.stop(&p.mu) }

// Planned implements [engine.Progress].
func (p *Printer) Planned(checks []string) {
	for _, name := range checks {
		p.width = max(p.width, utf8.RuneCountInString(name))
	}
}

// Started implements [engine.Progress].
func (p *Printer) Started(check string, units int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.status.add(check, units)
}

// Advanced implements [engine.Progress].
func (p *Printer) Advanced(check string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.status.advance(check)
}

// Finished prints a check's line.
func (p *Printer) Finished(check *engine.CheckOutcome) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.status.remove(check.Name)
	p.status.erase()
	p.printed[check.Name] = true
	detail := check.Reason
	if check.Seconds > 0 && check.Status != engine.Broken {
		detail = strings.Join(slices.DeleteFunc([]string{Duration(check.Seconds), share(check), detail}, func(s string) bool { return s == "" }), ", ")
	}
	fmt.Fprintf(p.out, "%s  %-*s  %s\n", p.label(check.Status), p.width, check.Name, p.paint(dim, detail))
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

// Details prints the lines that have not been printed yet, each failure, and the notes.
func (p *Printer) Details(o *engine.Outcome) {
	p.Close()
	p.Checks(o.Checks)
	p.notes(o)
}

// Verdict returns the closing lines: whether it passed, and last what to do next.
func (p *Printer) Verdict(o *engine.Outcome) string {
	took := Duration(o.Seconds)
	switch skipped := o.Count(engine.Skipped); {
	case len(o.Checks) == 0:
		return fmt.Sprintf("Nothing to verify in %s: it has no Go module, and no check for %s.\n", o.Subject, o.Tier)
	case o.Passed && skipped > 0:
		return fmt.Sprintf("%s for %s in %s, with %s skipped\n",
			p.paint(green, "passed"), o.Subject, took, plaintext.Count(skipped, "check"))
	case o.Passed:
		return fmt.Sprintf("%s for %s%s in %s\n", p.paint(green, string(o.Tier)+" passed"), o.Subject, Where(o.Remote), took)
	}
	names := strings.Join(o.NotPassed(), ", ")
	return fmt.Sprintf("\n%s for %s: %s\n%s", p.paint(red, string(o.Tier)+" failed"), o.Subject, names, p.next(o))
}

// Checks prints each check's line, then its failures.
func (p *Printer) Checks(checks []*engine.CheckOutcome) {
	for _, check := range checks {
		p.Planned([]string{check.Name})
	}
	for _, check := range checks {
		if !p.printed[check.Name] {
			p.Finished(check)
		}
	}
	for _, check := range checks {
		if len(check.Failures) > 0 {
			fmt.Fprintf(p.out, "\n%s\n", p.paint(red, check.Name+":"))
		}
		for _, failure := range check.Failures {
			for line := range strings.Lines(failure.Output) {
				fmt.Fprint(p.out, "  ", line)
			}
		}
	}
}

// next returns the command that fixes each failure, or if there is none the one to run again.
func (p *Printer) next(o *engine.Outcome) string {
	var lines []string
	for _, check := range o.Checks {
		for _, failure := range check.Failures {
			line := fmt.Sprintf("To fix %s: %s\n", check.Name, p.paint(bold, failure.Remedy))
			if failure.Remedy != "" && !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	if len(lines) == 0 {
		return fmt.Sprintf("Correct that, then run: %s\n", p.paint(bold, o.Rerun))
	}
	if strings.HasSuffix(o.Rerun, "--staged") {
		lines = slices.Insert(lines, 0, "What is staged is what counts, so `git add` the fix.\n")
	}
	return strings.Join(lines, "")
}

func (p *Printer) notes(o *engine.Outcome) {
	for _, note := range o.Notes {
		fmt.Fprintf(p.out, "%s %s\n", p.paint(yellow, "note:"), strings.ReplaceAll(note, "\n", "\n      "))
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
	return plaintext.QuoteIfUnsafe(fmt.Sprintf(" on %s (%s)", remote.Host, strings.TrimSuffix(remote.Platform+", "+remote.Go, ", ")))
}
