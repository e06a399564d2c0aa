// Package command is the custom checks of treemark.toml: a line for sh.
package command

import (
	"context"
	"fmt"
	"path"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/builtin/golang"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/marker"
)

// A custom is one check with a run line.
type custom struct {
	name     string
	settings checks.Settings
	config   *config.Config
	goChecks *golang.Suite
}

// New returns the custom check with a name.
func New(name string, cfg *config.Config, goChecks *golang.Suite) checks.Check {
	c := &custom{name: name, settings: cfg.Checks[name], config: cfg, goChecks: goChecks}
	check := checks.Check{Name: name, Doc: c.settings.Run, Plan: c.plan}
	if c.settings.Files != nil {
		check.Unit = checks.FileUnit
	}
	if c.settings.Fix != "" {
		check.Fix = &checks.Fixer{Reads: func(string) bool { return true }, Run: c.fix}
		if c.settings.Files != nil {
			check.Fix.Covers = c.settings.Files.Match
		}
	}
	return check
}

func (c *custom) plan(ctx context.Context, in *checks.Input) (*checks.Plan, error) {
	line, err := shell.Parse(c.settings.Run)
	if err != nil {
		return nil, err
	}
	if err := c.requireDir(in.Tree.Listing()); err != nil {
		return nil, err
	}
	refs, err := c.namedBy(ctx, in.Tree, line.Uses())
	if err != nil {
		return nil, err
	}
	var files marker.Manifest
	if c.settings.Inputs == nil && c.settings.Files == nil {
		everything, _ := in.Tree.Matching(nil)
		files = append(files, everything)
	}
	shared, err := in.SharedWith(ctx, refs, files...)
	if err != nil {
		return nil, err
	}
	plan := &checks.Plan{Units: []*checks.Unit{{Name: c.name, Inputs: shared}}, Shared: shared}
	if c.settings.Files != nil {
		plan.Units = checks.FileUnits(in.Tree, c.files(in.Tree, c.settings.Files.Match), shared)
	}
	plan.Run = func(ctx context.Context, x checks.Exec, units []*checks.Unit, report checks.Reporter) error {
		run := &lineRun{custom: c, line: line, tree: in.Tree, exec: x, report: report, judging: true}
		return run.run(ctx, units)
	}
	return plan, nil
}

func (c *custom) requireDir(listing *filetree.Listing) error {
	dir := c.settings.WorkDir()
	entry, opaque := listing.Nearest(dir)
	isDir := entry.Path == dir && entry.Mode == filetree.Directory
	if opaque || isDir || glob.List(c.config.Carry).Match(dir) {
		return nil
	}
	problem := fmt.Sprintf("the tree has no directory %q: correct it, or `git add` its files", dir)
	return c.config.ErrorAt([]string{"checks", c.name, "dir"}, problem)
}

// namedBy returns the programs, files and variables that a line mentions.
func (c *custom) namedBy(ctx context.Context, tree checks.Tree, uses shell.Uses) ([]marker.Ref, error) {
	refs := c.settings.VariableRefs(uses.Variables)
	for _, program := range uses.Programs {
		refs = append(refs, c.settings.ProgramRefs(program)...)
	}
	for _, word := range uses.Words {
		entry, ok := tree.Listing().Find(path.Join(c.settings.WorkDir(), word))
		if ok && entry.Mode != filetree.Directory {
			refs = append(refs, marker.Ref{Kind: marker.File, Name: entry.Path})
		}
	}
	if !golang.MayRunGo(tree, uses.Programs) {
		return refs, nil
	}
	toolchains, err := c.goChecks.ToolchainsFor(ctx, tree, c.settings.WorkDir())
	return append(refs, toolchains...), err
}

// files returns the files that a check by file is handed.
func (c *custom) files(tree checks.Tree, wanted func(string) bool) (files []filetree.Entry) {
	for _, entry := range tree.Listing().Files {
		if entry.Mode.Regular() && wanted(entry.Path) {
			files = append(files, entry)
		}
	}
	return files
}

func (c *custom) fix(
	ctx context.Context, in *checks.Input, x checks.Exec, wanted func(string) bool, report checks.Reporter,
) error {
	line, err := shell.Parse(c.settings.Fix)
	if err != nil {
		return err
	}
	files := c.files(in.Tree, func(path string) bool { return wanted(path) && c.settings.Files.Match(path) })
	run := &lineRun{custom: c, line: line, tree: in.Tree, exec: x, report: report}
	return run.run(ctx, checks.FileUnits(in.Tree, files, nil))
}
