package engine_test

import (
	"flag"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/marker"
)

var (
	changes = flag.Int("changes", 20, "how many random changes TestNoStalePass makes")
	seed    = flag.Uint64("seed", 1, "the seed of the random changes")
)

// TestNoStalePass changes a module at random, and after each change compares ci
// with plain Go. A subtest's name is a hash of all that its test observed, so a
// stale result shows even where both would pass.
func TestNoStalePass(t *testing.T) {
	w := newWorld(t, *seed)
	counts := map[string]int{}
	for i := range *changes {
		what, undo := w.change()
		want, got := w.plainVerdict(), w.verdict(counts)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("change %d of seed %d (%s) gave a wrong verdict (-plain +ci):\n%s", i, *seed, what, diff)
		}
		if !want.Vetted {
			counts["vet failed"]++
			undo()
		}
	}
	t.Log(counts)
	if counts["test cached"] == 0 || counts["test passed"] == 0 || counts["vet cached"] == 0 {
		t.Error("the changes did not exercise both reused and new results")
	}
}

// A verdict has the tests only if vet passed: it is vet that proves that unexecuted code compiles.
type verdict struct {
	Vetted bool
	// Subtests has "PASS" or "FAIL" by the name of each subtest.
	Subtests map[string]string
}

var subtestLine = regexp.MustCompile(`--- (PASS|FAIL): (\w+/\d+)`)

func (w *world) plainVerdict() verdict {
	var tags []string
	if strings.Contains(w.text("treemark.toml"), "extra") {
		tags = []string{"-tags=extra"}
	}
	goCommand := func(args ...string) *exec.Cmd {
		command := w.Command("go", slices.Concat(args, tags, []string{"./..."})...)
		command.Env = os.Environ()
		return command
	}
	if goCommand("vet").Run() != nil {
		return verdict{}
	}
	want := verdict{Vetted: true, Subtests: map[string]string{}}
	output, _ := goCommand("test", "-count=1", "-v").Output() // Failures are in the output.
	for _, match := range subtestLine.FindAllStringSubmatch(string(output), -1) {
		want.Subtests[match[2]] = match[1]
	}
	return want
}

func (w *world) verdict(counts map[string]int) verdict {
	outcome := runCI(w.t, w.Dir, []string{"vet", "test"})
	got := verdict{Vetted: true, Subtests: map[string]string{}}
	for _, check := range outcome.Checks {
		if check.Name == "vet" && check.Status == engine.Failed {
			return verdict{}
		}
		for _, unit := range check.Units {
			counts[check.Name+" "+string(unit.Status)]++
			maps.Copy(got.Subtests, subtestsOf(unit.Tests))
		}
	}
	return got
}

func subtestsOf(tests []marker.Test) map[string]string {
	subtests := map[string]string{}
	for _, test := range tests {
		if !strings.Contains(test.Name, "/") {
			continue
		}
		subtests[test.Name] = "FAIL"
		if test.Status == marker.TestPassed {
			subtests[test.Name] = "PASS"
		}
	}
	return subtests
}

func runCI(t *testing.T, dir string, only []string) *engine.Outcome {
	e, err := engine.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	tree, err := e.WorkingTree(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer tree.Close()
	outcome, err := tree.Run(t.Context(), engine.Request{Tier: checks.CI, Only: only, WantTestsOf: "test"})
	if err != nil || outcome.Count(engine.Broken) > 0 {
		t.Fatalf("ci broke: %v, %+v", err, outcome)
	}
	return outcome
}
