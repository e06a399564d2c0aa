package golang

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/golang/gotest"
)

// startInOrder runs each unit in the background, as places come free.
func (d *directRun) startInOrder(ctx context.Context, units []*checks.Unit, run func(*checks.Unit) error) {
	d.running.Go(func() error {
		for _, unit := range units {
			select {
			case d.free <- struct{}{}:
			case <-ctx.Done():
				return &checks.Stopped{Cause: ctx.Err()}
			}
			d.running.Go(func() error {
				defer func() { <-d.free }()
				return run(unit)
			})
		}
		return nil
	})
}

// runBinary runs one package's tests as go test would, and then any retries.
func (d *directRun) runBinary(ctx context.Context, unit *checks.Unit, program string) (packageRun, error) {
	run := packageRun{observedRun: observedRun{unit: unit}}
	dir, err := d.newDir("run")
	if err != nil {
		return run, err
	}
	defer os.RemoveAll(dir)
	observer, err := gotest.NewObserver(d.exec.Path("."), dir)
	if err != nil {
		return run, err
	}
	searchPath := filepath.Join(d.settings["GOROOT"], "bin") + string(os.PathListSeparator) + d.Tree.Getenv("PATH")
	if own, isSet := d.Settings.SetEnv["PATH"]; isSet {
		searchPath = filepath.Join(d.settings["GOROOT"], "bin") + string(os.PathListSeparator) + own
	}
	env := slices.Concat(d.exec.Env(unit.Name), observer.Env, []string{d.results.Env(), "PATH=" + searchPath})
	once := func(pattern string) (attempt, error) {
		args := append([]string{program}, d.flags.Binary...)
		if pattern != "" {
			args = append(args, "-test.run="+pattern)
		}
		a, exit, err := d.attempt(ctx, unit, checks.Command{Dir: unit.Name, Env: env, Args: args, Watch: true})
		run.exits = append(run.exits, exit)
		return a, err
	}
	d.report.Start(unit)
	if run.attempt, err = once(""); err == nil {
		run.attempt, err = d.retry(run.attempt, once)
	}
	run.reads = observer.Reads()[unit.Name]
	return run, err
}

func (d *directRun) attempt(ctx context.Context, unit *checks.Unit, command checks.Command) (attempt, checks.Exit, error) {
	printed, err := d.newTranscript()
	if err != nil {
		return attempt{}, checks.Exit{}, err
	}
	defer printed.close(d.report)
	command.Stdout = printed
	command.Stderr = printed
	command.BeforeRestart = func() { d.results.Take(d.exec.Path(unit.Name)) }
	start := time.Now()
	exit, err := d.exec.Run(ctx, command)
	a := attempt{passed: exit.Code == 0, seconds: time.Since(start).Seconds(), tests: d.results.Take(d.exec.Path(unit.Name))}
	if err != nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.stoppedOutput += "# " + d.importPath(unit) + "\n" + unfinished(a.tests) + printed.excerpt.String()
		return a, exit, err
	}
	// The closing lines are go test's.
	fmt.Fprint(printed, exit.Output)
	if text := printed.excerpt.String(); text == "" && !a.passed {
		fmt.Fprintf(printed, "exit status %d\n", exit.Code)
	} else if text != "" && !strings.HasSuffix(text, "\n") {
		fmt.Fprintln(printed)
	}
	word := "FAIL"
	if a.passed {
		word = "ok  "
	}
	fmt.Fprintf(printed, "%s\t%s\t%.3fs\n", word, d.importPath(unit), a.seconds)
	a.output = printed.excerpt.String()
	return a, exit, nil
}
