package main

import (
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"
	"time"
)

// history checks out the last first-parent commits of -repo in order, and runs both sides once on each.
func history(b *bench) {
	r := b.clone(*ownRepo, *replayed+1)
	commits := strings.Fields(r.sh(fmt.Sprintf("git rev-list --first-parent --reverse -n %d HEAD", *replayed+1)))
	r.sh("git checkout -q --detach " + commits[0])
	d := newDuel(r)
	d.separateCaches()
	ourFirst, plainFirst := d.run(commits[0])
	var ourTotal, plainTotal time.Duration
	var ratios []float64
	for _, commit := range commits[1:] {
		r.sh("git checkout -q --detach " + commit)
		ourTime, plainTime := d.run(commit)
		log.Printf("%.10s  ci %s, plain %s", commit, show(ourTime), show(plainTime))
		ourTotal += ourTime
		plainTotal += plainTime
		ratios = append(ratios, float64(plainTime)/float64(ourTime))
	}
	slices.Sort(ratios)
	header("Commits", "`treemark ci`", "Plain", "Faster by", "Median commit", "First run", "Plain failures", "Verdicts that differ")
	row(fmt.Sprint(len(ratios)), show(ourTotal), show(plainTotal), ratio(plainTotal, ourTotal),
		fmt.Sprintf("%.2f×", ratios[len(ratios)/2]), ratio(plainFirst, ourFirst), fmt.Sprint(d.failures), fmt.Sprint(d.differences))
	for _, name := range slices.Sorted(maps.Keys(d.failed)) {
		fmt.Printf("\n%s failed %d times.", name, d.failed[name])
	}
	fmt.Println()
}
