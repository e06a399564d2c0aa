package command

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/builtin/golang"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/marker"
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
	// judging is false for a fix, of which nothing is remembered.
	judging bool
}

func (r *lineRun) run(ctx context.Context, units []*checks.Unit) error {
	dir := r.settings.WorkDir()
	r.env = r.exec.Env(dir)
	if golang.MayRunGo(r.tree, r.line.Uses().Programs) {
		r.keepGoTestCacheOut(ctx)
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

// keepGoTestCacheOut makes `go test` run its tests. Its cache misses some of what they read, and its
// stale pass must not become ours. A Makefile may reset GOFLAGS, but GODEBUG is in the cache's key too.
func (r *lineRun) keepGoTestCacheOut(ctx context.Context) {
	if settings, err := r.goChecks.Env(ctx, r.exec, r.settings.WorkDir(), r.env); err == nil {
		r.env = append(r.env, "GOFLAGS="+strings.TrimSpace("-count=1 "+settings["GOFLAGS"]))
	}
	given := cmp.Or(r.settings.SetEnv["GODEBUG"], r.tree.Getenv("GODEBUG"))
	unique := fmt.Sprintf("treemarkrun=%d", time.Now().UnixNano())
	r.env = append(r.env, "GODEBUG="+strings.TrimPrefix(given+","+unique, ","))
}

func (r *lineRun) runBatch(ctx context.Context, units []*checks.Unit, files []string) error {
	dir := r.settings.WorkDir()
	named := r.untrackedInLine()
	exit, err := r.exec.Run(ctx, checks.Command{Dir: dir, Env: r.env, Args: r.line.Command(files), Watch: r.judging})
	if err != nil {
		return err
	}
	if !exit.Used.Traced {
		exit.Used.Paths = named
	}
	dependence, err := r.dependence(ctx, units, exit)
	switch {
	case err != nil:
		return err
	case exit.Code == exitNotFound:
		return r.missingProgram(exit.Output, dependence.Hint)
	case exit.Code == 0 && dependence.Fault == "":
		for _, unit := range units {
			r.report.Pass(unit, marker.Pass{Seen: dependence.Seen, WholeTreeReason: dependence.WholeTreeReason})
		}
		return nil
	}
	if err := goCouldNotWork(exit); err != nil {
		return err
	}
	failure := checks.Failure{Units: units, Dir: dir, Output: exit.Output, Seen: dependence.Seen}
	if exit.Output == "" && exit.Code != 0 {
		failure.Output = fmt.Sprintf("exit status %d, and no output\n", exit.Code)
	}
	if advice := dependence.Fault + dependence.Hint; advice != "" {
		failure.Output = strings.TrimLeft(strings.TrimRight(failure.Output, "\n")+"\n"+advice, "\n")
	}
	if r.settings.Fix != "" && exit.Code != 0 {
		failure.Remedy = checks.FixCommand
	}
	r.report.Fail(failure)
	return nil
}

func (r *lineRun) missingProgram(output, hint string) error {
	for _, program := range r.line.Uses().Programs {
		if _, err := r.tree.LookPath(program); err != nil && !checks.InTree(program) {
			return fmt.Errorf("%w: %w", checks.ErrMissingTool, err)
		}
	}
	if hint != "" {
		return fmt.Errorf("%w (%s). %s", checks.ErrMissingTool, lastLine(output), strings.TrimSpace(hint))
	}
	return fmt.Errorf("%w (%s): install it, `git add` it, or list it under carry", checks.ErrMissingTool, lastLine(output))
}

// goCouldNotWork explains a line that ended with a failed download or the like, as `go run TOOL@VERSION` can.
func goCouldNotWork(exit checks.Exit) error {
	if last := lastLine(exit.Output); exit.Code != 0 && strings.HasPrefix(last, "go: ") {
		return golang.InfrastructureError(last)
	}
	return nil
}

func lastLine(output string) string {
	output = strings.TrimSpace(output)
	return output[strings.LastIndexByte(output, '\n')+1:]
}
