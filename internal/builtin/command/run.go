package command

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/builtin/golang"
	"github.com/treemark/treemark/internal/shell"
)

// exitNotFound is what sh exits with when it cannot find a program.
const exitNotFound = 127

// A lineRun is one run of a check's line, or of its fix.
type lineRun struct {
	*custom
	line   *shell.Line
	tree   checks.Tree
	exec   checks.Exec
	report checks.Reporter
	env    []string
}

func (r *lineRun) run(ctx context.Context, units []*checks.Unit) error {
	dir := r.settings.WorkDir()
	r.env = r.exec.Env(dir)
	// Go's test cache misses some of what tests read, and its stale pass must not become ours.
	if golang.MayRunGo(r.tree, r.line.Uses().Programs) {
		if settings, err := r.goChecks.Env(ctx, r.exec, dir, r.env); err == nil {
			r.env = append(r.env, "GOFLAGS="+strings.TrimSpace("-count=1 "+settings["GOFLAGS"]))
		}
	}
	if r.settings.Files == nil {
		return r.runBatch(ctx, units, nil)
	}
	fromDir := func(unit *checks.Unit) string {
		rel, _ := filepath.Rel(dir, unit.Name)
		return filepath.ToSlash(rel)
	}
	return checks.InBatches(units, r.env, fromDir, func(units []*checks.Unit, files []string) error {
		return r.runBatch(ctx, units, files)
	})
}

func (r *lineRun) runBatch(ctx context.Context, units []*checks.Unit, files []string) error {
	dir := r.settings.WorkDir()
	exit, err := r.exec.Run(ctx, checks.Command{Dir: dir, Env: r.env, Args: r.line.Command(files)})
	switch {
	case err != nil:
		return err
	case exit.Code == exitNotFound:
		return r.missingProgram(exit.Output)
	case exit.Code == 0:
		checks.PassAll(r.report, units...)
		return nil
	}
	failure := checks.Failure{Units: units, Dir: dir, Output: exit.Output}
	if exit.Output == "" {
		failure.Output = fmt.Sprintf("exit status %d, and no output\n", exit.Code)
	}
	if r.settings.Fix != "" {
		failure.Remedy = checks.FixCommand
	}
	r.report.Fail(failure)
	return nil
}

func (r *lineRun) missingProgram(output string) error {
	for _, program := range r.line.Uses().Programs {
		if _, err := r.tree.LookPath(program); err != nil && !checks.InTree(program) {
			return fmt.Errorf("%w: %w", checks.ErrMissingTool, err)
		}
	}
	output = strings.TrimSpace(output)
	lastLine := output[strings.LastIndexByte(output, '\n')+1:]
	return fmt.Errorf("%w (%s): install it, `git add` it, or list it under carry", checks.ErrMissingTool, lastLine)
}
