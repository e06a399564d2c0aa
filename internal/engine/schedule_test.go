package engine_test

import (
	"context"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/dev/gittest"
	"github.com/treemark/treemark/internal/engine"
)

// fake returns a check of one unit, whose verdict is run's. Its key is the same for every tree.
func fake(name string, readOnly bool, run func(ctx context.Context, x checks.Exec) bool) checks.Check {
	plan := func(_ context.Context, in *checks.Input) (*checks.Plan, error) {
		return &checks.Plan{
			Units: []*checks.Unit{{Name: name, Inputs: in.Shared}},
			Run: func(ctx context.Context, x checks.Exec, units []*checks.Unit, report checks.Reporter) error {
				if run(ctx, x) {
					checks.PassAll(report, units...)
				} else {
					report.Fail(checks.Failure{Units: units, Output: "no"})
				}
				return nil
			},
		}, nil
	}
	return checks.Check{Name: name, ReadOnly: readOnly, Plan: plan}
}

func enterRepo(t *testing.T) *gittest.Repo {
	repo := gittest.Enter(t)
	repo.Write("data.txt", "good")
	repo.Commit("Start")
	cores := runtime.GOMAXPROCS(2)
	t.Cleanup(func() { runtime.GOMAXPROCS(cores) })
	return repo
}

// runFakes returns each check's status, as "NAME STATUS".
func runFakes(ctx context.Context, t *testing.T, repo *gittest.Repo, fakes ...checks.Check) (statuses []string) {
	t.Helper()
	e, err := engine.Open(t.Context(), repo.Dir)
	if err != nil {
		t.Fatal(err)
	}
	tree, err := e.WorkingTree(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer tree.Close()
	outcome, err := tree.Run(ctx, engine.Request{Tier: checks.CI, Extra: fakes})
	if err != nil {
		return []string{err.Error()}
	}
	for _, check := range outcome.Checks {
		statuses = append(statuses, check.Name+" "+string(check.Status))
	}
	return statuses
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestChecksRunOneToACore(t *testing.T) {
	repo := enterRepo(t)
	var running atomic.Int32
	var tooMany atomic.Bool
	met := make(chan struct{})
	inPairs := func(context.Context, checks.Exec) bool {
		defer running.Add(-1)
		if running.Add(1) > 2 {
			tooMany.Store(true)
		}
		select {
		case met <- struct{}{}:
		case <-met:
		case <-time.After(time.Minute):
			return false
		}
		return true
	}
	got := runFakes(t.Context(), t, repo,
		fake("a", true, inPairs), fake("b", true, inPairs), fake("c", true, inPairs), fake("d", true, inPairs))
	expect(t, got, "a passed", "b passed", "c passed", "d passed")
	if tooMany.Load() {
		t.Error("more than two ran at once")
	}
}

func TestAWriterSpoilsNoOtherVerdict(t *testing.T) {
	repo := enterRepo(t)
	started, written := make(chan struct{}), make(chan struct{})
	start := sync.OnceFunc(func() { close(started) })
	write := sync.OnceFunc(func() { close(written) })
	var sawBad atomic.Bool
	writer := fake("writer", false, func(_ context.Context, x checks.Exec) bool {
		<-started
		defer write()
		return os.WriteFile(x.Path("data.txt"), []byte("bad"), 0o666) == nil
	})
	reader := fake("reader", true, func(_ context.Context, x checks.Exec) bool {
		start()
		<-written
		data, _ := os.ReadFile(x.Path("data.txt"))
		sawBad.CompareAndSwap(false, string(data) == "bad")
		return string(data) == "good"
	})
	expect(t, runFakes(t.Context(), t, repo, writer, reader), "writer failed", "reader passed")
	if !sawBad.Load() {
		t.Error("the reader never ran beside the writer")
	}
}

func TestAnInterruptKeepsThePassesSoFar(t *testing.T) {
	repo := enterRepo(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	passed := make(chan struct{})
	quick := fake("quick", true, func(context.Context, checks.Exec) bool {
		close(passed)
		return true
	})
	slow := fake("slow", true, func(ctx context.Context, _ checks.Exec) bool {
		<-passed
		cancel()
		return ctx.Err() == nil
	})
	expect(t, runFakes(ctx, t, repo, quick, slow), "context canceled")
	expect(t, runFakes(t.Context(), t, repo, quick, slow), "quick cached", "slow passed")
}

func TestSilenceIsNoPass(t *testing.T) {
	silent := checks.Check{Name: "silent", Plan: func(context.Context, *checks.Input) (*checks.Plan, error) {
		run := func(context.Context, checks.Exec, []*checks.Unit, checks.Reporter) error { return nil }
		return &checks.Plan{Units: []*checks.Unit{{Name: "unit"}}, Run: run}, nil
	}}
	expect(t, runFakes(t.Context(), t, enterRepo(t), silent), "silent failed")
}
