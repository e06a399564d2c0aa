package gotest

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const printed = "FAIL\tc [build failed]\n?   \tb\t[no test files]\nwrong\nok  \tother\t1s\nFAIL\ta\t0.5s\n" +
	"\te\t\tcoverage: 0.0% of statements\nok  \td\t2s"

func verdictsOf(text string, chunk int) (verdicts []Verdict) {
	output := &Output{
		Packages:  map[string]bool{"a": true, "b": true, "c": true, "d": true, "e": true},
		OnVerdict: func(v Verdict) { verdicts = append(verdicts, v) },
	}
	for piece := range slices.Chunk([]byte(text), chunk) {
		_, _ = output.Write(piece)
	}
	return verdicts
}

func TestOutput(t *testing.T) {
	want := []Verdict{
		{Package: "c", BuildFailed: true, Output: "FAIL\tc [build failed]\n"},
		{Package: "b", Passed: true, Output: "?   \tb\t[no test files]\n"},
		{Package: "a", Seconds: 0.5, Output: "wrong\nok  \tother\t1s\nFAIL\ta\t0.5s\n"},
		{Package: "e", Passed: true, Output: "\te\t\tcoverage: 0.0% of statements\n"},
	}
	for _, chunk := range []int{1, 7, len(printed)} {
		if diff := cmp.Diff(want, verdictsOf(printed, chunk)); diff != "" {
			t.Errorf("in pieces of %d:\n%s", chunk, diff)
		}
	}
}

func TestSortFlags(t *testing.T) {
	got, err := SortFlags([]string{"-race", "--tags", "a,b", "-short", "-timeout", "1s", "-p=3"})
	want := Flags{
		Build:  []string{"-race=true", "-tags=a,b", "-p=3"},
		Binary: []string{"-test.paniconexit0", "-test.timeout=10m0s", "-test.short=true", "-test.timeout=1s"},
		Race:   true, Parallel: 3,
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
	for _, unknown := range []string{"-update", "-exec=x", "-args", "-ldflags=-X", "-run", "word"} {
		if _, err := SortFlags([]string{unknown}); err == nil {
			t.Errorf("%s was taken", unknown)
		}
	}
}
