package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/treemark/treemark/internal/engine"
)

// plainScript runs each command even if one fails, as `ci` does. It prints what
// failed in the form that `go test` gives a package.
const plainScript = `[ -z "$(gofmt -l .)" ] || printf 'FAIL\tfmt\n'; go vet ./... || printf 'FAIL\tvet\n'; go test ./...`

// A duel runs `ci` and the plain commands in one checkout, and compares their verdicts.
type duel struct {
	repo
	ours, plain           process
	failures, differences int
	// failed counts the plain failures by what failed.
	failed map[string]int
}

func newDuel(r repo) *duel {
	d := &duel{repo: r, ours: r.treemark("ci", "--json"), plain: r.process("sh", "-c", plainScript), failed: map[string]int{}}
	d.ours.exit = anyExit
	d.plain.exit = anyExit
	return d
}

// separateCaches gives each side a build cache of its own, which holds the dependencies.
func (d *duel) separateCaches() {
	r := d.repo
	d.ours.env = []string{"GOCACHE=" + r.path + "-ours"}
	d.plain.env = []string{"GOCACHE=" + r.path + "-plain"}
	// In a copy, the module's own packages have other keys. Naming the dependencies
	// instead would cache their findings, which Go then replays as the module's.
	copied := repo{r.bench, r.path + "-copy"}
	r.process("git", "clone", "-q", ".", copied.path).run()
	warm := copied.process("go", "vet", "./...")
	warm.env = d.plain.env
	warm.exit = anyExit // Vet may find something.
	warm.run()
	check(os.CopyFS(r.path+"-ours", os.DirFS(r.path+"-plain")))
}

func (d *duel) run(state string) (ourTime, plainTime time.Duration) {
	start := time.Now()
	ourTime, report := d.ours.run()
	time.Sleep(2100*time.Millisecond - time.Since(start)) // Go caches no test that read a newer file.
	plainTime, output := d.plain.run()
	got, want := failedInReport(report), failedInOutput(output, d.sh("go list -m | head -n 1"))
	d.failures += len(want)
	for _, name := range want {
		d.failed[name]++
	}
	if !slices.Equal(got, want) {
		d.differences++
		fmt.Printf("At %s, `ci` failed %q and the plain commands %q.\n", state, got, want)
	}
	return ourTime, plainTime
}

// failedInReport lists fmt and vet if they failed, and each directory whose tests did.
func failedInReport(report string) (failed []string) {
	var outcome engine.Outcome
	if err := json.Unmarshal([]byte(report), &outcome); err != nil {
		log.Panicf("ci gave no verdict:\n%s", report)
	}
	for _, c := range outcome.Checks {
		if c.Status == engine.Broken || c.Status == engine.Failed && (c.Name == "fmt" || c.Name == "vet") {
			failed = append(failed, c.Name)
		}
		for _, unit := range c.Units {
			if c.Name == "test" && unit.Status == engine.Failed {
				failed = append(failed, unit.Name)
			}
		}
	}
	return slices.Sorted(slices.Values(failed))
}

func failedInOutput(output, module string) (failed []string) {
	for line := range strings.Lines(output) {
		if rest, ok := strings.CutPrefix(line, "FAIL\t"); ok {
			name := strings.TrimPrefix(strings.Fields(rest)[0], module+"/")
			if name == module {
				name = "."
			}
			failed = append(failed, name)
		}
	}
	return slices.Sorted(slices.Values(failed))
}
