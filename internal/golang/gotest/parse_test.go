package gotest

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/treemark/treemark/internal/plaintext"
)

const events = `{"Action":"output","Package":"a","Test":"TestGood","Output":"noise\n"}
{"Action":"pass","Package":"a","Test":"TestGood"}
{"Action":"output","Package":"a","Test":"TestBad","Output":"wrong\n"}
{"Action":"fail","Package":"a","Test":"TestBad"}
not an event
{"Action":"skip","Package":"b"}
{"Action":"fail","Package":"a"}
{"Action":"build-output","ImportPath":"c [c.test]","Output":"syntax\n"}
{"Action":"fail","Package":"c","FailedBuild":"c [c.test]"}
{"Action":"pass","Package":"d"`

func verdictsOf(text string, chunk int) (verdicts []Verdict) {
	e := &Events{Other: new(plaintext.Excerpt), OnVerdict: func(v Verdict) { verdicts = append(verdicts, v) }}
	for piece := range slices.Chunk([]byte(text), chunk) {
		_, _ = e.Write(piece)
	}
	return verdicts
}

func TestEvents(t *testing.T) {
	want := []Verdict{{Package: "b", Passed: true}, {Package: "a", Output: "wrong\n"}, {Package: "c", BuildFailed: true, Output: "syntax\n"}}
	if diff := cmp.Diff(want, verdictsOf(events, 7)); diff != "" {
		t.Error(diff)
	}
}

// How the pipe cuts the output must not matter.
func FuzzEvents(f *testing.F) {
	f.Add(events, uint8(3))
	f.Fuzz(func(t *testing.T, text string, chunk uint8) {
		if diff := cmp.Diff(verdictsOf(text, len(text)+1), verdictsOf(text, int(chunk)+1)); diff != "" {
			t.Error(diff)
		}
	})
}

// A log is taken whole or not at all, and names nothing outside the tree.
