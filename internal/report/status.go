package report

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

// A statusLine is the last line of a terminal, redrawn while work goes on.
// Its owner's lock guards it.
type statusLine struct {
	terminal *os.File
	running  []runningCheck
	// waiting means that another run has the work.
	waiting bool
	visible bool
	stopped bool
}

type runningCheck struct {
	name        string
	done, units int
}

// start draws the line until stop. Quick work ends before it first appears.
func (s *statusLine) start(terminal *os.File, mu *sync.Mutex) {
	if terminal == nil {
		return
	}
	s.terminal = terminal
	began := time.Now()
	go func() {
		time.Sleep(300 * time.Millisecond)
		for frame := 0; ; frame++ {
			mu.Lock()
			if s.stopped {
				mu.Unlock()
				return
			}
			s.draw(frame, time.Since(began))
			mu.Unlock()
			time.Sleep(100 * time.Millisecond)
		}
	}()
}

func (s *statusLine) stop(mu *sync.Mutex) {
	mu.Lock()
	defer mu.Unlock()
	s.stopped = true
	s.erase()
}

func (s *statusLine) add(name string, units int) {
	s.remove(name)
	s.running = append(s.running, runningCheck{name: name, units: units})
}

func (s *statusLine) advance(name string) {
	for i := range s.running {
		if s.running[i].name == name {
			s.running[i].done++
		}
	}
}

func (s *statusLine) remove(name string) {
	s.running = slices.DeleteFunc(s.running, func(c runningCheck) bool { return c.name == name })
}

func (s *statusLine) draw(frame int, elapsed time.Duration) {
	var names []string
	for _, check := range s.running {
		if check.done > 0 {
			check.name += fmt.Sprintf(" %d/%d", check.done, check.units)
		}
		names = append(names, check.name)
	}
	doing := "preparing"
	if s.waiting {
		doing = "waiting"
	} else if len(names) > 0 {
		doing = "running " + strings.Join(names, ", ")
	}
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	line := []rune(fmt.Sprintf("%c %s  %v", spinner[frame%len(spinner)], doing, elapsed.Truncate(time.Second)))
	// A line that wraps could not be erased.
	if width, _, err := term.GetSize(int(s.terminal.Fd())); err == nil && width > 1 {
		line = line[:min(len(line), width-1)]
	}
	fmt.Fprint(s.terminal, "\r", string(line), "\x1b[K")
	s.visible = true
}

func (s *statusLine) erase() {
	if s.visible {
		fmt.Fprint(s.terminal, "\r\x1b[K")
		s.visible = false
	}
}
