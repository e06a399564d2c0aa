// Package shell is the one reader of shell lines, for the keys of checks and for
// the command guard. It works out which commands a line would run, with which
// arguments and in which directory. It runs none of them.
//
// Words are strings. Whatever only running the line could tell, such as the
// value of an inherited variable, appears in them as [Unknown].
package shell

import (
	"errors"
	"io"
	"path/filepath"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Unknown stands for a part of a word that cannot be told from the line.
const Unknown = "\uFFFC"

// Known reports whether a word is wholly known.
func Known(word string) bool { return !strings.Contains(word, Unknown) }

// The limits on one line, all far above what an agent writes.
const (
	MaxBytes = 1 << 20
	MaxDepth = 64
	maxSteps = 20_000
	// maxExpanded bounds the text that variables and nested scripts add up to.
	maxExpanded = 16 * MaxBytes
)

// ErrTooBig means that a line is past one of the limits.
var ErrTooBig = errors.New("the line is over 1 MiB, nested over 64 deep, or holds over 20,000 commands")

// A Command is one program that a line would start, with its wrappers taken off.
type Command struct {
	// Args is empty for a redirection that stands alone.
	Args []string
	// Dir is where it runs, or Unknown.
	Dir string
	// Stdin is what it would read, or "".
	Stdin string
	// Writes lists the files that its output is redirected to.
	Writes []string
	// Env holds the variables that the line has set.
	Env map[string]string
	// AsRoot is set under sudo and the like.
	AsRoot bool
	// Substituted is set inside $(…) or backticks.
	Substituted bool
	// Wrappers lists the programs that were taken off, such as timeout.
	Wrappers []string

	reader    *reader
	inherited string // the standard input that nested commands get
	managed   bool   // a launcher starts it, and finds it on a PATH of its own
}

// Program is the name of the command's program, without its directory.
func (c Command) Program() string {
	if len(c.Args) == 0 {
		return ""
	}
	name := c.Args[0][strings.LastIndexAny(c.Args[0], `/\`)+1:]
	return strings.TrimSuffix(name, ".exe")
}

// Path makes a path absolute as the command would. It may hold [Unknown].
func (c Command) Path(name string) string { return Join(c.Dir, name) }

// Join returns name as seen from dir. Either may hold [Unknown].
func Join(dir, name string) string {
	if !filepath.IsAbs(name) && !strings.HasPrefix(name, "/") && !strings.HasPrefix(name, Unknown) {
		name = dir + string(filepath.Separator) + name
	}
	if !Known(name) {
		return name // Cleaning could cancel the unknown part against "..".
	}
	return filepath.Clean(name)
}

// RunScript follows a script that the command hands to a shell in dir.
func (c Command) RunScript(dir, script string, args ...string) {
	c.reader.script(scope{
		dir: dir, vars: c.Env, args: args, stdin: c.inherited,
		asRoot: c.AsRoot, substituted: c.Substituted, wrappers: c.Wrappers, managed: c.managed,
	}, script)
}

// RunArgs follows a program that the command starts in dir.
func (c Command) RunArgs(dir string, args []string) {
	if c.reader.enter() {
		c.Dir, c.Args, c.Writes = dir, args, nil
		c.reader.launch(c)
	}
	c.reader.leave()
}

// A Listener is told what a line does.
type Listener interface {
	// Command is called for each command that may run, in order. A command in a
	// loop comes more than once.
	Command(Command)
	// Output returns what a substituted command would print, or Unknown.
	Output(Command) string
}

// Read follows a line that starts in dir, which may be [Unknown]. An error
// means that the listener may not have heard all of it.
func Read(line, dir, home string, listener Listener) error {
	if len(line) > MaxBytes {
		return ErrTooBig
	}
	r := &reader{listener: listener, home: home, functions: map[string]*syntax.Stmt{}}
	// The shell of Git for Windows ignores carriage returns, and none belongs to an option.
	r.script(scope{dir: dir}, strings.ReplaceAll(strings.TrimPrefix(line, "\uFEFF"), "\r\n", "\n"))
	return r.err
}

// parse takes the line for Bash's and else for zsh's, since agents use the user's shell.
func parse(script string) (*syntax.File, error) {
	file, err := syntax.NewParser().Parse(shallow{strings.NewReader(script)}, "")
	if err == nil || errors.Is(err, ErrTooBig) {
		return file, err
	}
	zsh := syntax.NewParser(syntax.Variant(syntax.LangZsh))
	if file, zshErr := zsh.Parse(shallow{strings.NewReader(script)}, ""); zshErr == nil {
		return file, nil
	}
	return nil, err
}

// shallow stops a parser that has recursed too far. The parser has no limit of
// its own, but it comes back here for each kilobyte.
type shallow struct{ io.Reader }

func (s shallow) Read(buffer []byte) (int, error) {
	const maxFrames = 100 * MaxDepth
	if runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, ErrTooBig
	}
	return s.Reader.Read(buffer)
}
