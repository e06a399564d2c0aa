package checks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/glob"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/marker"
)

func planCustom(ctx context.Context, s *Source, c Check) (*Work, error) {
	line, err := shell.Parse(c.Run)
	if err != nil {
		return nil, err
	}
	entry, opaque := s.Listing.Owner(c.dir())
	if !opaque && (entry.Path != c.dir() || entry.Mode != git.Directory) && !glob.List(s.Config.Carry).Match(c.dir()) {
		return nil, s.Config.ErrorAt([]string{"checks", c.Name, "dir"}, fmt.Sprintf("the tree has no directory %q: correct it, or `git add` its files", c.Dir))
	}
	inputs, warnings := s.declaredInputs(c)
	if c.Inputs == nil && c.Files == nil {
		everything, _ := s.matching(".", nil)
		inputs = append(inputs, everything)
	}
	named, err := s.namedBy(ctx, c, line)
	if err != nil {
		return nil, err
	}
	basis, err := s.basis(ctx, c, append(inputs, named...)...)
	if err != nil {
		return nil, err
	}
	work := &Work{Units: []*Unit{{Name: c.Name, Inputs: basis}}, Basis: basis, PerFile: c.Files != nil, Warnings: warnings}
	if work.PerFile {
		work.Units = s.fileUnits(s.filesOf(c, nil), basis)
	}
	work.Run = func(ctx context.Context, r *Runner, units []*Unit) error { return r.runLine(ctx, line, units) }
	return work, nil
}

func (c Check) dir() string { return cmp.Or(c.Dir, ".") }

// namedBy returns the programs, files and variables that a line mentions.
func (s *Source) namedBy(ctx context.Context, c Check, line *shell.Line) (marker.Manifest, error) {
	facts := variables(c, line.Variables)
	for _, program := range line.Programs {
		facts = append(facts, s.programFact(c, program))
	}
	for _, word := range line.Words {
		if entry, ok := s.Listing.Find(path.Join(c.dir(), word)); ok && entry.Mode != git.Directory {
			facts = append(facts, s.fileFact(entry))
		}
	}
	if !s.mayRunGo(line) {
		return facts, nil
	}
	tree, err := s.loadGo(ctx)
	if err != nil {
		return nil, err
	}
	return append(facts, tree.toolchainFor(c.dir())...), nil
}

// mayRunGo is true of every line in a tree with Go code, since make, linters
// and scripts all run the go command.
func (s *Source) mayRunGo(line *shell.Line) bool {
	_, missing := s.Host.LookPath("go")
	return missing == nil && (s.hasGo || slices.Contains(line.Programs, "go") || slices.Contains(line.Programs, "gofmt"))
}

func isPath(program string) bool { return strings.Contains(program, "/") && !filepath.IsAbs(program) }

// programFact identifies a program. The zero fact means that it needs none.
func (s *Source) programFact(c Check, program string) marker.Fact {
	switch {
	case isPath(program):
		if file := path.Join(c.dir(), program); filepath.IsLocal(file) {
			return s.pathFact(marker.File, file)
		}
		return marker.Fact{}
	case program == "go", program == "gofmt", program == "treemark":
		// The first two are part of the toolchain, which has a fact of its own.
		// Which build of Treemark is on PATH must never matter.
		return marker.Fact{}
	default:
		return marker.Fact{Kind: marker.Tool, Name: program}
	}
}

// filesOf returns the files that a per-file check is handed.
func (s *Source) filesOf(c Check, wanted func(string) bool) (files []git.Entry) {
	for _, entry := range s.Listing.Files {
		if entry.Mode.Regular() && (wanted == nil || wanted(entry.Path)) && c.Files.Match(entry.Path) {
			files = append(files, entry)
		}
	}
	return files
}

func (r *Runner) runLine(ctx context.Context, line *shell.Line, units []*Unit) error {
	dir := r.Check.dir()
	env := r.env(dir)
	// Go's test cache misses some of what tests read, and its stale pass must not become ours.
	if r.Source.mayRunGo(line) {
		if settings, err := r.goEnv(ctx, dir, env); err == nil {
			env = append(env, "GOFLAGS="+strings.TrimSpace("-count=1 "+settings["GOFLAGS"]))
		}
	}
	run := func(units []*Unit, files []string) error {
		output, code, err := r.exec(ctx, command{dir: dir, env: env, args: line.Command(files)})
		switch {
		case err != nil:
			return err
		case code == 127:
			return r.missingProgram(line, output)
		case code == 0:
			r.pass(units...)
			return nil
		}
		failure := Failure{Units: units, Dir: dir, Output: cmp.Or(output, fmt.Sprintf("exit status %d, and no output\n", code))}
		if r.Check.Fix != "" {
			failure.Remedy = FixCommand
		}
		r.fail(failure)
		return nil
	}
	if r.Check.Files == nil {
		return run(units, nil)
	}
	return inBatches(units, env, func(u *Unit) string { return relative(dir, u.Name) }, run)
}

// FixCommand is the command that applies every fix.
const FixCommand = "treemark fix"

// ErrMissingTool is wrapped by the error for a program that a check cannot find.
var ErrMissingTool = errors.New("a program is missing")

func (r *Runner) missingProgram(line *shell.Line, output string) error {
	for _, program := range line.Programs {
		if _, err := r.Source.Host.LookPath(program); err != nil && !isPath(program) {
			return fmt.Errorf("%w: %w", ErrMissingTool, err)
		}
	}
	return fmt.Errorf("%w (%s): install it, `git add` it, or list it under carry", ErrMissingTool, lastLine(output))
}

func fixCustom(ctx context.Context, r *Runner, wanted func(string) bool) error {
	line, err := shell.Parse(r.Check.Fix)
	if err != nil {
		return err
	}
	if r.Check.Files == nil {
		return r.runLine(ctx, line, nil)
	}
	return r.runLine(ctx, line, r.Source.fileUnits(r.Source.filesOf(r.Check, wanted), nil))
}

// CommandLine is a custom check's command as the user would run it from the root.
func (c Check) CommandLine() string {
	if c.dir() == "." {
		return strings.TrimSpace(c.Run)
	}
	return "(cd " + shell.Quote(c.Dir) + " && " + strings.TrimSpace(c.Run) + ")"
}
