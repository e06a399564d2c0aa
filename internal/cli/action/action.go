// Package action is the commands that the binary, the Mage targets and the root
// package all offer. Each prints its result, and returns an error if it failed.
package action

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/report"
)

// A Console is where an action works and prints.
type Console struct {
	Engine         *engine.Engine
	Stdout, Stderr io.Writer
	// Mage means that the user came through Mage, and is to be advised in its terms.
	Mage bool
}

// Commands spells commands as this user can run them.
func (c Console) Commands() report.Commands { return report.Commands{Engine: c.Engine, Mage: c.Mage} }

// printer returns one that prints its lines to out. Close it when done.
func (c Console) printer(out io.Writer) *report.Printer {
	printer := report.New(out, c.Stderr)
	printer.Commands = c.Commands()
	return printer
}

// Which chooses the tree to judge. The default is the working tree.
type Which struct {
	Staged bool
	Commit string
}

// Resolve names the tree. Close it when done.
func (w Which) Resolve(ctx context.Context, e *engine.Engine) (*engine.Tree, error) {
	switch {
	case w.Staged && w.Commit != "":
		return nil, errors.New("the staged tree and a commit are two trees: choose one")
	case w.Staged:
		return e.StagedTree(ctx)
	case w.Commit != "":
		return e.TreeAt(ctx, w.Commit)
	default:
		return e.WorkingTree(ctx)
	}
}

// PrintJSON writes a value for programs to read.
func PrintJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// PrintNotes writes a line for each note.
func PrintNotes(w io.Writer, notes []string) {
	for _, note := range notes {
		fmt.Fprintln(w, "note:", note)
	}
}
