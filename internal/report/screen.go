package report

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/treemark/treemark/internal/engine"
)

// clearScreen erases a terminal, and puts the cursor at its top.
const clearScreen = "\x1b[H\x1b[J"

// A Screen shows one run after another. On a terminal each replaces the last, and elsewhere it follows it.
type Screen struct {
	stdout, stderr io.Writer
	commands       Commands
	heading        string
}

// NewScreen returns a screen on which nothing is shown yet.
func NewScreen(stdout, stderr io.Writer, commands Commands) *Screen {
	return &Screen{stdout: stdout, stderr: stderr, commands: commands}
}

// size returns the terminal's, or zeros if there is none.
func (s *Screen) size() (width, height int) {
	if terminal := Terminal(s.stdout); terminal != nil {
		width, height, _ = term.GetSize(int(terminal.Fd()))
	}
	return width, height
}

func (s *Screen) start() {
	if _, height := s.size(); height > 0 {
		fmt.Fprint(s.stdout, clearScreen)
	} else if s.heading != "" {
		fmt.Fprintln(s.stdout)
	}
	s.heading = "Watching the working tree, as of " + time.Now().Format(time.TimeOnly) + ". Ctrl-C ends that.\n"
	fmt.Fprint(s.stdout, s.heading)
}

// Begin returns the printer of a new run.
func (s *Screen) Begin() *Printer {
	s.start()
	printer := New(s.stdout, s.stderr)
	printer.Commands = s.commands
	printer.MaxLines = UsualLines
	if _, height := s.size(); height > 0 {
		printer.MaxLines = max(height/2, 1)
	}
	return printer
}

// End shows a run's outcome, with as much of its failures as fits.
func (s *Screen) End(live *Printer, o *engine.Outcome) {
	width, height := s.size()
	if width == 0 || height == 0 {
		live.Outcome(o)
		return
	}
	var page bytes.Buffer
	for lines := height; lines > 0; lines-- {
		page.Reset()
		page.WriteString(s.heading)
		printer := New(&page, io.Discard)
		printer.Commands = s.commands
		printer.MaxLines = lines
		printer.colour = live.colour
		printer.Outcome(o)
		if rows(page.String(), width) < height {
			break
		}
	}
	fmt.Fprint(s.stdout, clearScreen, &page)
}

// Trouble shows why there is no outcome.
func (s *Screen) Trouble(err error) {
	if _, height := s.size(); height > 0 {
		s.start()
	}
	fmt.Fprintln(s.stdout, "treemark:", s.commands.Within(err.Error()))
}

// rows is at least how many a text takes on a terminal. It counts the colours' codes too, to be safe.
func rows(text string, width int) (count int) {
	for line := range strings.Lines(text) {
		columns := utf8.RuneCountInString(line) + 7*strings.Count(line, "\t")
		count += (columns + width - 1) / width
	}
	return count
}
