package gosrc

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// A field that the codec left out would differ in one of these files.
func TestOutlinesAreStoredWhole(t *testing.T) {
	const unusual = `//go:build linux

package p

import named "fmt"

type Alias = int

var started = named.Sprint()

//go:linkname Logf
func Logf(args ...any)
`
	want := []*Outline{ReadOutline([]byte(unusual)), ReadOutline([]byte("does not parse"))}
	files, _ := filepath.Glob("*.go")
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		want = append(want, ReadOutline(source))
	}
	if diff := cmp.Diff(want, decodeOutlines(encodeOutlines(want)), cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}
