package action

import (
	"context"
	"runtime/debug"
	"slices"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/cli/watcher"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/policy/commitrules"
	"github.com/treemark/treemark/internal/report"
)

// A Watch is `watch`.
type Watch struct {
	// Only names the checks to run. What they need runs too.
	Only []string
}

// Run runs `ci` on each new state of the working tree, until ctx ends.
func (w Watch) Run(ctx context.Context, console Console) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	files, err := watcher.New(ctx, console.Engine.Repo)
	if err != nil {
		return err
	}
	defer files.Close()
	session := &watching{Watch: w, console: console, stopRun: func() {}}
	session.screen = report.NewScreen(console.Stdout, console.Stderr, console.Commands())
	defer func() { session.stopRun() }()
	session.consider(ctx, nil)
	changes := files.Changes(ctx)
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case change := <-changes:
			if change.Err != nil {
				return change.Err
			}
			session.consider(ctx, change.Paths)
		}
	}
}

// A watching is the state of one `watch`.
type watching struct {
	Watch
	console Console
	screen  *report.Screen
	// judged is the id of the tree on the screen, and carry is what that tree carries.
	judged string
	carry  glob.List
	// stopRun ends the run that is under way, if any, and waits for it.
	stopRun func()
}

// consider starts a run if the changed paths have made the last one outdated.
func (w *watching) consider(ctx context.Context, changed []string) {
	tree, err := w.console.Engine.WorkingTree(ctx)
	if err != nil {
		w.stopRun()
		w.judged = ""
		if ctx.Err() == nil {
			w.screen.Trouble(err)
		}
		return
	}
	if tree.ID == w.judged && !slices.ContainsFunc(changed, w.carry.Match) {
		tree.Close()
		return
	}
	w.stopRun()
	w.judged = tree.ID
	if cfg, err := tree.Config(ctx); err == nil { // The run reports a fault in it.
		w.carry = cfg.Carry
	}
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	w.stopRun = func() {
		cancel()
		<-ended
	}
	go func() {
		defer close(ended)
		defer tree.Close()
		w.judge(ctx, tree)
	}()
}

func (w *watching) judge(ctx context.Context, tree *engine.Tree) {
	printer := w.screen.Begin()
	req := engine.Request{Tier: checks.CI, Only: w.Only, Skip: engine.SkippedByEnvironment(), Progress: printer}
	outcome, err := tree.Run(ctx, req)
	printer.Close()
	switch {
	case ctx.Err() != nil:
		return
	case err != nil:
		w.screen.Trouble(err)
		return
	}
	w.screen.End(printer, outcome)
	if outcome.Passed {
		commitrules.ScanAhead(ctx, tree)
	}
	debug.FreeOSMemory() // It may now be idle for hours.
}
