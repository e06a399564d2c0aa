package engine_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/dev/gittest"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/observe"
	"github.com/treemark/treemark/marker"
)

var (
	useChanges = flag.Int("uses.changes", 12, "how many random changes TestNoStaleUse makes, each way")
	useSeed    = flag.Uint64("uses.seed", 1, "the seed of those changes")
	useGo      = flag.Bool("uses.go", false, "give TestNoStaleUse Go tests too, which makes it much slower")
)

// TestNoStaleUse changes at random what checks use without declaring it. Each unit prints all
// that it used into a report. After each change, what a unit prints when it is run
// directly must be something that it has printed under Treemark, or its pass is stale.
func TestNoStaleUse(t *testing.T) {
	for _, mode := range []string{"on", "off"} {
		t.Run("tracer "+mode, func(t *testing.T) {
			w := newUseWorld(t, mode)
			for i := range *useChanges {
				what := w.change(w.kinds[w.random.IntN(len(w.kinds))])
				if stale := w.staleUnits(); len(stale) > 0 {
					t.Fatalf("change %d of seed %d (%s) left a stale pass of %v", i, *useSeed, what, stale)
				}
			}
			t.Logf("%d changes, %d units reused, %d run", *useChanges, w.reused, w.ran)
			if w.reused == 0 {
				t.Error("no pass was ever reused")
			}
		})
	}
}

// TestStaleUseIsNoticed is the control. With one kind of fact taken out of the
// stored passes, the change that only this kind covers must give a stale pass.
func TestStaleUseIsNoticed(t *testing.T) {
	for _, c := range []struct {
		mode, change string
		without      marker.Kind
	}{
		{"on", "outside file", marker.Path}, {"on", "outside listing", marker.Names}, {"on", "script", marker.File},
		{"on", "search path", marker.Tool}, {"on", "variable", marker.Environment}, {"on", "tag", marker.History},
		{"off", "tool", marker.Programs}, {"off", "script", marker.Files}, {"off", "shim", marker.Path},
	} {
		t.Run(c.mode+" "+string(c.without), func(t *testing.T) {
			w := newUseWorld(t, c.mode)
			w.change(c.change)
			if stale := w.staleUnits(); len(stale) > 0 {
				t.Fatalf("%v is stale with all the facts", stale)
			}
			w.removeFacts(c.without)
			w.change(c.change)
			if len(w.staleUnits()) == 0 {
				t.Error("no stale pass was noticed")
			}
		})
	}
}

// A useWorld is a repository whose units each write what they used to $REPORTS/NAME.
type useWorld struct {
	*gittest.Repo
	t      *testing.T
	random *rand.Rand
	// kinds lists the kinds of change, and serial makes a value that is new.
	kinds  []string
	serial int
	// outside is the directory beside the repository, and searchPath is the original PATH.
	outside, searchPath string
	// passed has the reports of all the runs of each unit.
	passed      map[string][]string
	reused, ran int
}

const useConfig = `ignore_env = ["REPORTS"]
[checks.fmt]
enabled = false
[checks.tidy]
enabled = false
[checks.make]
run = "make -s >$REPORTS/make"
[checks.tags]
run = "git describe --tags --abbrev=0 >$REPORTS/tags"
tier = "ci"
[checks.script]
run = "sh scripts/main.sh >$REPORTS/script"
files = ["*.sql"]
`

// useTests has the body of each package's test, which sets report.
var useTests = map[string]string{
	"spawn": `report, _ = exec.Command("sh", "-c",
		"cat ../scripts/part.sh; tool; git describe --tags --abbrev=0").Output()`,
	"environ":     `for _, v := range os.Environ() { if strings.HasPrefix(v, "LEVEL=") { report = []byte(v) } }`,
	"native":      `report = []byte(Read("../fixture.txt"))`,
	"second/home": `report, _ = os.ReadFile(os.Getenv("HOME") + "/settings")`,
}

const useTestSource = `package p

import ("os"; "os/exec"; "strings"; "testing")

var _, _ = exec.Command, strings.Cut

func Test(t *testing.T) {
	var report []byte
	%s
	os.WriteFile(os.Getenv("REPORTS")+"/%s", report, 0o666)
}
`

const nativeSource = `package p

// #include <stdio.h>
// static int first(char *name) {
//   int n = -1;
//   FILE *f = fopen(name, "r");
//   if (f) { fscanf(f, "%d", &n); fclose(f); }
//   return n;
// }
import "C"
import "fmt"

func Read(name string) string { return fmt.Sprint(C.first(C.CString(name))) }
`

func newUseWorld(t *testing.T, mode string) *useWorld {
	if _, err := exec.LookPath("make"); err != nil || runtime.GOOS == "windows" {
		t.Skip("this needs make and sh")
	}
	w := &useWorld{Repo: gittest.Enter(t), t: t, random: rand.New(rand.NewPCG(*useSeed, 0)), passed: map[string][]string{}}
	t.Setenv("TREEMARK_TRACE", mode)
	if err := observe.Available(); mode == "on" && err != nil {
		t.Skip(err)
	}
	w.outside = filepath.Dir(w.Dir)
	w.searchPath = filepath.Join(w.outside, "bin") + ":" + os.Getenv("PATH")
	t.Setenv("PATH", w.searchPath)
	w.kinds = []string{"script", "tool", "shim", "search path", "variable", "session", "tag", "commit", "document"}
	makefile := "all:\n\ttool; shim; echo $(LEVEL)\n"
	// Without a tracer, nothing shows which outside files a subprocess reads.
	if mode == "on" {
		w.kinds = append(w.kinds, "outside file", "outside listing")
		makefile += "\tcat $(HOME)/settings; ls $(HOME)/plugins\n"
	}
	w.Write("treemark.toml", useConfig)
	w.Write("Makefile", makefile)
	w.Write("q.sql", "")
	w.Write("scripts/main.sh", ". scripts/part.sh\n")
	w.Write("scripts/part.sh", "")
	w.Write("../home/settings", "")
	w.Write("../home/plugins/first", "")
	w.install("bin/shim", `exec "$HOME/versions/$(cat "$HOME/.tool-versions")"`)
	w.change("tool")
	w.change("shim")
	if *useGo {
		w.addGoTests()
	}
	w.Commit("Start")
	w.Git("tag", "v0")
	w.staleUnits()
	return w
}

func (w *useWorld) addGoTests() {
	w.kinds = append(w.kinds, "fixture", "outside file")
	w.Write("go.mod", "module m\n\ngo 1.22\n")
	w.Write("second/go.mod", "module second\n\ngo 1.22\n")
	w.Write("native/native.go", nativeSource)
	for dir, body := range useTests {
		w.Write(dir+"/p_test.go", fmt.Sprintf(useTestSource, body, filepath.Base(dir)))
	}
	// The sources never change, so plain Go need build them only once.
	w.sh("go test -c -o ../tests/ ./...; go -C second test -c -o ../../tests/ ./...")
}

func (w *useWorld) install(program, line string) {
	w.Write("../"+program, "#!/bin/sh\n"+line+"\n")
	if err := os.Chmod(filepath.Join(w.outside, program), 0o755); err != nil {
		w.t.Fatal(err)
	}
}

// change makes one change of a kind. After the first few, old values often come back.
func (w *useWorld) change(kind string) (what string) {
	w.serial++
	value := fmt.Sprint(w.serial)
	if w.serial > 8 && w.random.IntN(2) == 0 {
		value = fmt.Sprint(w.random.IntN(3))
	}
	switch kind {
	case "script":
		w.Write("scripts/part.sh", "echo "+value)
	case "fixture":
		w.Write("fixture.txt", value)
	case "document":
		w.Write("README.md", value)
	case "tool":
		w.install("bin/tool", "echo tool "+value)
		w.t.Setenv("PATH", w.searchPath)
	case "shim":
		w.install("home/versions/"+value, "echo version "+value)
		w.Write("../home/.tool-versions", value)
	case "search path":
		w.install("bin"+value+"/tool", "echo other tool "+value)
		w.t.Setenv("PATH", filepath.Join(w.outside, "bin"+value)+":"+w.searchPath)
	case "outside file":
		w.Write("../home/settings", value)
	case "outside listing":
		w.Write("../home/plugins/"+value, "")
	case "variable":
		w.t.Setenv("LEVEL", value)
	case "session":
		w.t.Setenv("TERM_SESSION_ID", value)
	case "tag":
		w.Git("tag", "-d", w.Git("tag"))
		w.Git("tag", "v"+value)
	case "commit":
		w.Commit("More")
	}
	return kind + " " + value
}

// staleUnits runs ci, and lists the units whose report now is none that they ever passed with.
func (w *useWorld) staleUnits() (stale []string) {
	ranNow := w.collect(w.runCI)
	direct := w.collect(w.runDirectly)
	for unit, report := range direct {
		if _, ran := ranNow[unit]; ran {
			w.passed[unit] = append(w.passed[unit], ranNow[unit])
			w.ran++
		} else {
			w.reused++
		}
		if !slices.Contains(w.passed[unit], report) {
			stale = append(stale, unit)
		}
	}
	return stale
}

// collect returns the reports that run leaves, by unit.
func (w *useWorld) collect(run func()) map[string]string {
	dir := filepath.Join(w.outside, "reports")
	w.t.Setenv("REPORTS", dir)
	w.must(os.RemoveAll(dir))
	w.must(os.Mkdir(dir, 0o777))
	run()
	reports := map[string]string{}
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		report, _ := os.ReadFile(filepath.Join(dir, file.Name()))
		reports[file.Name()] = string(report)
	}
	return reports
}

func (w *useWorld) runCI() {
	e, err := engine.Open(w.t.Context(), w.Dir)
	w.must(err)
	tree, err := e.WorkingTree(w.t.Context())
	w.must(err)
	defer tree.Close()
	outcome, err := tree.Run(w.t.Context(), engine.Request{Tier: checks.CI})
	w.must(err)
	if !outcome.Passed {
		text, _ := json.Marshal(outcome)
		w.t.Fatalf("ci failed: %s", text)
	}
}

func (w *useWorld) runDirectly() {
	line := "make -s >$REPORTS/make; git describe --tags --abbrev=0 >$REPORTS/tags; sh scripts/main.sh >$REPORTS/script"
	if *useGo {
		for dir := range useTests {
			line += fmt.Sprintf("; (cd %s; %q)", dir, filepath.Join(w.outside, "tests", filepath.Base(dir)+".test"))
		}
	}
	w.sh(line)
}

func (w *useWorld) sh(line string) {
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir = w.Dir
	if output, err := cmd.CombinedOutput(); err != nil {
		w.t.Fatalf("%v: %s", err, output)
	}
}

func (w *useWorld) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// removeFacts takes a kind of fact out of every stored pass, and removes the markers.
func (w *useWorld) removeFacts(kind marker.Kind) {
	e, err := engine.Open(w.t.Context(), w.Dir)
	w.must(err)
	e.Markers().UnmarkAll()
	w.must(filepath.WalkDir(e.Cache.Dir(), func(path string, _ os.DirEntry, err error) error {
		name, _ := filepath.Rel(e.Cache.Dir(), path)
		text, _ := e.Cache.Read(filepath.ToSlash(name))
		var pass marker.Pass
		if json.Unmarshal(text, &pass) == nil && len(pass.Seen) > 0 {
			pass.Seen = slices.DeleteFunc(pass.Seen, func(fact marker.Fact) bool { return fact.Kind == kind })
			text, err = json.Marshal(pass)
			e.Cache.Write(filepath.ToSlash(name), text)
		}
		return err
	}))
}
