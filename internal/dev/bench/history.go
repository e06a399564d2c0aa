package main

import (
	"encoding/json"
	"fmt"
	"log"
	"slices"
	"strings"
	"time"

	"github.com/treemark/treemark/internal/engine"
)

const replayed = 50

// plainScript runs each command even if one fails, as `ci` does. It prints what
// failed in the form that `go test` gives a package.
const plainScript = `[ -z "$(gofmt -l .)" ] || printf 'FAIL\tfmt\n'; go vet ./... || printf 'FAIL\tvet\n'; go test ./...`

// history checks out the last first-parent commits of -repo in order, and runs
// both sides once on each. It prints every verdict that differs.
func history(b *bench) {
	if *ownRepo == "" {
		log.Panic("the history group needs -repo")
	}
	r := b.clone(*ownRepo, replayed+1)
	ours, plain := r.treemark("ci", "--json"), r.process("sh", "-c", plainScript)
	ours.exit, plain.exit = anyExit, anyExit
	var ourTotal, plainTotal time.Duration
	var ratios []float64
	var failures, differences int
	for i, commit := range strings.Fields(r.sh(fmt.Sprintf("git rev-list --first-parent --reverse -n %d HEAD", replayed+1))) {
		r.sh("git checkout -q --detach " + commit + "; sleep 2.1") // Go caches no test that read a newer file.
		ourTime, report := ours.run()
		plainTime, output := plain.run()
		if log.Printf("%.10s  ci %s, plain %s", commit, show(ourTime), show(plainTime)); i == 0 {
			continue // It warms both sides.
		}
		ourTotal, plainTotal, ratios = ourTotal+ourTime, plainTotal+plainTime, append(ratios, float64(plainTime)/float64(ourTime))
		got, want := failedInReport(report), failedInOutput(output, r.sh("go list -m"))
		if failures += len(want); !slices.Equal(got, want) {
			differences++
			fmt.Printf("At %s, `ci` failed %q and the plain commands %q.\n", commit, got, want)
		}
	}
	slices.Sort(ratios)
	slower, _ := slices.BinarySearch(ratios, 1)
	header("`treemark ci`", "Plain", "Faster by", "Commits where `ci` was faster", "Median commit", "Plain failures", "Commits whose verdicts differ")
	row(show(ourTotal), show(plainTotal), ratio(plainTotal, ourTotal), fmt.Sprintf("%d of %d", len(ratios)-slower, len(ratios)),
		fmt.Sprintf("%.2f×", ratios[len(ratios)/2]), fmt.Sprint(failures), fmt.Sprint(differences))
}

// failedInReport lists fmt and vet if they failed, and each directory whose tests did.
func failedInReport(report string) (failed []string) {
	var outcome engine.Outcome
	check(json.Unmarshal([]byte(report), &outcome))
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
