package gotest

import (
	"path/filepath"
	"slices"
	"strings"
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
func FuzzLog(f *testing.F) {
	f.Add("p./a/\x00o./a/b\n/\x00s./\x00eHOME\x00x/bin/sh\x00l/bin/x\x00")
	f.Add("p./\x00bhash\x00khash\x00")
	f.Add("p./\x00k\x00")
	f.Add("p./\x00o./cut")
	f.Add("p./\x00?unknown\x00")
	f.Fuzz(func(t *testing.T, text string) {
		_, r, ok := parseLog(text)
		if !ok {
			return
		}
		n := len(slices.Concat(r.Opened, r.Statted, r.Variables, r.Started, r.Sought))
		if n != strings.Count(text, "\x00")-1 {
			t.Errorf("%q gave %d records", text, n)
		}
		for _, path := range slices.Concat(r.Opened, r.Statted) {
			if !filepath.IsLocal(path) {
				t.Errorf("%q is outside the tree", path)
			}
		}
	})
}
