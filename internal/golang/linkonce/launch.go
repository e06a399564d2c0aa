package linkonce

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/treemark/treemark/internal/golang/gosrc"
	"github.com/treemark/treemark/internal/golang/reach"
	"github.com/treemark/treemark/internal/sys"
)

// A Binary is one that a [Build] made, and that has shown that it works.
type Binary struct {
	build *Build
	path  string
	// tasks has the place, in the linker's list, of each package that has initialisers, by [gosrc.SymbolPrefix].
	tasks map[string]int
	// early and late are the tasks that every run has, before and after those of its packages.
	early, late []int
}

// Examine is the canary. It has a binary describe itself before anything has
// started in it, which shows that this toolchain starts programs as expected.
// Run starts a program and returns what it printed.
func (b *Build) Examine(file string, run func(program string) (string, error)) (*Binary, error) {
	program, err := b.link(file, "describe", []byte("\n"))
	if err != nil {
		return nil, err
	}
	description, err := run(program)
	if err != nil {
		return nil, err
	}
	binary := &Binary{build: b, path: file, tasks: map[string]int{}}
	return binary, binary.readTasks(strings.Split(strings.TrimSuffix(description, "\n"), "\n"))
}

var errUnexpected = errors.New("this toolchain does not start programs as expected")

// readTasks reads what std/link.go.txt describes.
func (b *Binary) readTasks(lines []string) error {
	known := map[string]*gosrc.Package{}
	for _, graph := range []gosrc.Graph{b.build.layout.graph, b.build.options.Added} {
		for importPath, p := range graph {
			known[gosrc.SymbolPrefix(importPath)] = p
		}
	}
	for i, line := range lines {
		fields := strings.Split(line, "\t")
		prefix := initialisedBy(fields[1:])
		if _, isTwice := b.tasks[prefix]; prefix == "" || isTwice {
			return errUnexpected
		}
		b.tasks[prefix] = i
		isOurs := prefix == "main" || path.Base(prefix) == shimName
		isRuntime := prefix == "runtime" || strings.HasPrefix(prefix, "runtime/") || strings.HasPrefix(prefix, "internal/")
		switch hasStarted := fields[0] != "0"; {
		case hasStarted && !isRuntime && prefix != firstPackage:
			return errUnexpected
		case isOurs:
			b.late = append(b.late, i)
		case isRuntime && (known[prefix] == nil || prefix == "runtime/cgo"): // The linker adds these by itself.
			b.early = append(b.early, i)
		}
	}
	if _, found := b.tasks["testing"]; !found {
		return errUnexpected
	}
	return nil
}

// initialisedBy returns the prefix of the first name of the form PREFIX.init or PREFIX.init.N, or "".
func initialisedBy(names []string) string {
	for _, name := range names {
		dir, base := path.Split(name)
		prefix, function, _ := strings.Cut(base, ".")
		if strings.TrimRight(function, ".0123456789") == "init" {
			return dir + prefix
		}
	}
	return ""
}

// link makes a numbered directory with a hard link to a binary, which finds its choice beside itself.
func (b *Build) link(binary, name string, choice []byte) (program string, err error) {
	dir := filepath.Join(b.options.Dir, strconv.FormatUint(b.links.Add(1), 10))
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", err
	}
	program = filepath.Join(dir, name)
	return program, errors.Join(os.Link(binary, program), os.WriteFile(filepath.Join(dir, "choice"), choice, 0o600))
}

// A Launch is a binary, set up to run one package's tests.
type Launch struct {
	// Program is what to start.
	Program string

	home string
}

// Prepare sets the binary up for a package, under the name that go test would give it.
func (b *Binary) Prepare(importPath, name string) (*Launch, error) {
	build := b.build
	taskOf := func(path string) (int, bool) {
		if path == importPath+"_test" {
			path = build.externalPath(importPath)
		}
		i, ok := b.tasks[gosrc.SymbolPrefix(path)]
		return i, ok
	}
	hasWork := func(path string) bool {
		_, ok := taskOf(path)
		return ok
	}
	order := slices.Clone(b.early)
	for _, path := range build.layout.graph.TestInitOrder(importPath, build.options.Added, hasWork) {
		if i, ok := taskOf(path); ok {
			order = append(order, i)
		}
	}
	choice := []byte(importPath + "\n")
	for _, i := range append(order, b.late...) {
		choice = append(choice, byte(i), byte(i>>8), byte(i>>16))
	}
	program, err := build.link(b.path, name, choice)
	if err != nil {
		return nil, err
	}
	l := &Launch{Program: program, home: build.options.Dir}
	return l, errors.Join(os.WriteFile(l.hitsFile(), nil, 0o600), os.Truncate(l.hitsFile(), reach.Slots))
}

func (l *Launch) hitsFile() string { return filepath.Join(filepath.Dir(l.Program), "hits") }

// Executed returns whether each slot was marked by a run with some output. It is nil if
// the run cannot be trusted, since some process could not tell which package's tests it was for.
func (l *Launch) Executed(output string) func(slot uint32) bool {
	isLost := sys.Exists(filepath.Join(l.home, "lost")) || strings.Contains(output, "exit status 125")
	hits, _ := os.ReadFile(l.hitsFile())
	if isLost || len(hits) != reach.Slots || hits[0] == 0 {
		return nil
	}
	return func(slot uint32) bool { return hits[slot] != 0 }
}

// Close removes the link and its files.
func (l *Launch) Close() { _ = os.RemoveAll(filepath.Dir(l.Program)) }
