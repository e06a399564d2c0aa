package gotest

import (
	_ "embed"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/treemark/treemark/marker"
)

//go:embed results.go.txt
var resultsSource string

// ResultFiles returns the files, by their paths under goroot, that make a test
// binary log how each test ends. They are for [Overlay]. It returns nil for a
// toolchain whose package testing it does not know.
func ResultFiles(goroot string) map[string]string {
	dir := filepath.Join(goroot, "src", "testing")
	files := map[string]string{filepath.Join(dir, "treemark.go"): resultsSource}
	for _, hook := range []struct{ file, function, call string }{
		{"testing.go", "func tRunner(t *T,", `treemarkNote("unfinished", t.name, 0);`},
		{"testing.go", "func (t *T) report(", "treemarkEnd(&t.common);"},
		{"fuzz.go", "func fRunner(f *F,", `treemarkNote("unfinished", f.name, 0);`},
		{"fuzz.go", "func (f *F) report(", "treemarkEnd(&f.common);"},
		{"example.go", "func (eg *InternalExample) processRunResult(stdout string, timeSpent time.Duration,",
			"defer treemarkEndExample(eg.Name, timeSpent, &passed);"},
	} {
		file := filepath.Join(dir, hook.file)
		if files[file] == "" {
			text, _ := os.ReadFile(file)
			files[file] = string(text)
		}
		before, rest, found := strings.Cut(files[file], "\n"+hook.function)
		signature, body, _ := strings.Cut(rest, "{\n")
		if !found {
			return nil
		}
		files[file] = before + "\n" + hook.function + signature + "{" + hook.call + "\n" + body
	}
	return files
}

// A ResultLog is a directory in which test binaries that were built with [ResultFiles] log their tests.
type ResultLog string

// Env is the variable that names it to them.
func (l ResultLog) Env() string { return "TREEMARK_OBSERVE_RESULTS=" + string(l) }

// Take returns the tests that ran in a directory, in the order that they started, and forgets them.
func (l ResultLog) Take(packageDir string) (tests []marker.Test) {
	entries, _ := os.ReadDir(string(l))
	for _, entry := range entries {
		file := filepath.Join(string(l), entry.Name())
		text, _ := os.ReadFile(file)
		if records, ok := strings.CutPrefix(string(text), packageDir+"\x00"); ok {
			tests = append(tests, parseResults(records)...)
			_ = os.Remove(file)
		}
	}
	return tests
}

// parseResults gives a test that ran several times, as under -count, its worst result.
func parseResults(records string) (tests []marker.Test) {
	index := map[string]int{}
	for record := range strings.SplitSeq(records, "\x00") {
		fields := strings.SplitN(record, " ", 3)
		if len(fields) < 3 {
			continue
		}
		milliseconds, _ := strconv.Atoi(fields[1])
		test := marker.Test{Name: fields[2], Status: marker.TestStatus(fields[0]), Seconds: float64(milliseconds) / 1000}
		i, seen := index[test.Name]
		if !seen {
			index[test.Name] = len(tests)
			tests = append(tests, test)
		} else if tests[i].Status != marker.TestFailed {
			tests[i] = test
		}
	}
	return tests
}

// FailedIn lists the tests that some output says have failed, for a run without a [ResultLog].
func FailedIn(output string) (tests []marker.Test) {
	for line := range strings.Lines(output) {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(line), "--- FAIL: "); ok {
			name, _, _ := strings.Cut(rest, " ")
			tests = append(tests, marker.Test{Name: name, Status: marker.TestFailed})
		}
	}
	return tests
}
