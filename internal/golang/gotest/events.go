package gotest

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/plaintext"
)

// A Verdict is how one package's tests ended.
type Verdict struct {
	Package string
	Passed  bool
	// BuildFailed means that no test ran.
	BuildFailed bool
	// Seconds is how long the test binary ran.
	Seconds float64
	// Output is what the failed tests printed.
	Output string
}

// Events is a writer for the output of `go test -json`. It keeps only what
// failing tests print, so its memory is bounded however much the others do.
type Events struct {
	// OnVerdict is called as each package ends.
	OnVerdict func(Verdict)
	// Other takes the lines that are not events.
	Other *plaintext.Excerpt

	partial  []byte
	builds   map[string]*plaintext.Excerpt
	packages map[string]*packageOutput
}

type packageOutput struct {
	running map[string]*plaintext.Excerpt // by test
	failed  plaintext.Excerpt
	own     plaintext.Excerpt
}

type event struct {
	Action, Package, Test, Output, ImportPath, FailedBuild string
	Elapsed                                                float64
}

// maxLine is far above an event's size: go splits long output over several.
const maxLine = 1 << 20

func (e *Events) Write(data []byte) (int, error) {
	for line := range bytes.Lines(data) {
		e.partial = append(e.partial, line...)
		if line[len(line)-1] != '\n' && len(e.partial) < maxLine {
			continue
		}
		var ev event
		if json.Unmarshal(e.partial, &ev) != nil || ev.Action == "" {
			_, _ = e.Other.Write(e.partial)
		} else {
			e.handle(ev)
		}
		e.partial = e.partial[:0]
	}
	return len(data), nil
}

func entry[T any](table *map[string]*T, key string) *T {
	if *table == nil {
		*table = map[string]*T{}
	}
	if (*table)[key] == nil {
		(*table)[key] = new(T)
	}
	return (*table)[key]
}

func (e *Events) handle(ev event) {
	if ev.Action == "build-output" {
		entry(&e.builds, ev.ImportPath).Add(ev.Output)
	}
	if ev.Package == "" {
		return
	}
	p := entry(&e.packages, ev.Package)
	switch ev.Action {
	case "output":
		if ev.Test == "" {
			p.own.Add(ev.Output)
		} else if test := entry(&p.running, ev.Test); !strings.HasPrefix(ev.Output, "=== ") {
			test.Add(ev.Output)
		}
	case "pass", "skip", "fail":
		if ev.Test == "" {
			e.finish(ev, p)
			return
		}
		if ev.Action == "fail" {
			p.failed.Add(entry(&p.running, ev.Test).String())
		}
		delete(p.running, ev.Test)
	}
}

func (e *Events) finish(ev event, p *packageOutput) {
	verdict := Verdict{Package: ev.Package, Passed: ev.Action != "fail", BuildFailed: ev.FailedBuild != "", Seconds: ev.Elapsed}
	if !verdict.Passed {
		if build := e.builds[ev.FailedBuild]; build != nil {
			verdict.Output = build.String()
			delete(e.builds, ev.FailedBuild) // Its other importers need not repeat it.
		}
		verdict.Output += p.String()
	}
	delete(e.packages, ev.Package)
	e.OnVerdict(verdict)
}

// String includes the tests that never ended: one of them crashed or hung.
func (p *packageOutput) String() string {
	for _, test := range slices.Sorted(maps.Keys(p.running)) {
		p.failed.Add("--- UNFINISHED: " + test + "\n" + p.running[test].String())
	}
	p.running = nil
	return p.failed.String() + p.own.String()
}

// Unfinished returns the output of the packages that got no verdict.
func (e *Events) Unfinished() string {
	var text plaintext.Excerpt
	for _, name := range slices.Sorted(maps.Keys(e.packages)) {
		text.Add("# " + name + "\n" + e.packages[name].String())
	}
	return text.String()
}
