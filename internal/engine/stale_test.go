package engine_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/cache"
	"github.com/treemark/treemark/internal/dev/gittest"
	"github.com/treemark/treemark/internal/engine"
)

var (
	changes = flag.Int("changes", 20, "how many random changes TestNoStalePass makes")
	seed    = flag.Uint64("seed", 1, "the seed of the random changes")
)

// TestNoStalePass changes a repository at random. After each change, a run
// that uses the store must give each package the verdict of one that does not.
func TestNoStalePass(t *testing.T) {
	w := newWorld(t)
	var reused, failed int
	for i := range *changes {
		what := w.change(w.random.IntN(kindsOfChange))
		cached := w.run(false)
		if diff := cmp.Diff(verdicts(w.run(true)), verdicts(cached)); diff != "" {
			t.Fatalf("change %d of seed %d (%s) gave a wrong verdict (-fresh +cached):\n%s", i, *seed, what, diff)
		}
		test := cached.Checks[len(cached.Checks)-1]
		reused, failed = reused+test.Reused, failed+len(test.Failures)
	}
	t.Logf("%d changes, %d test results reused, %d failures", *changes, reused, failed)
	if reused == 0 || failed == 0 {
		t.Error("the changes never exercised both a reused pass and a failure")
	}
}

// A world is a module in which each test hashes all that it can reach, and
// fails for one hash in three. A missed input soon shows as a wrong verdict.
type world struct {
	*gittest.Repo
	t      *testing.T
	random *rand.Rand
}

// A package imports only those after it. The first two have tests.
var packages = []string{"a", "b", "c", "d"}

const librarySource = `package %s

import (
	"embed"
	"io/fs"
)

//go:embed assets
var assets embed.FS

var Parts = func() (parts []string) {
	fs.WalkDir(assets, ".", func(name string, _ fs.DirEntry, _ error) error {
		content, _ := assets.ReadFile(name)
		parts = append(parts, name+string(content))
		return nil
	})
	var loop []*int // What this holds depends on the go line.
	for i := 0; i < 2; i++ {
		loop = append(loop, &i)
	}
	return append(parts, string(rune('0'+*loop[0])))
}()
`

const testSource = `package %[1]s

import (
	"fmt"
	"hash/crc32"
	"os"
	"testing"
)

var shared, absent = os.ReadFile("../shared/%[1]s.txt")

func Test(t *testing.T) {
	all := fmt.Sprint(Parts, shared, absent, os.Getenv("VARIABLE_%[1]s"))
	entries, _ := os.ReadDir("testdata")
	for _, entry := range entries {
		content, _ := os.ReadFile("testdata/" + entry.Name())
		all += entry.Name() + string(content)
	}
	if crc32.ChecksumIEEE([]byte(all))%%3 == 0 {
		t.Fail()
	}
}
`

func newWorld(t *testing.T) *world {
	w := &world{Repo: gittest.Enter(t), t: t, random: rand.New(rand.NewPCG(*seed, 0))}
	w.Write("go.mod", "module m\n\ngo 1.22\n")
	for i, name := range packages {
		w.Write(name+"/lib.go", fmt.Sprintf(librarySource, name))
		w.Write(name+"/assets/keep", "")
		if i < 2 {
			w.Write(name+"/lib_test.go", fmt.Sprintf(testSource, name))
		}
	}
	w.Write("a/x.go", source("a", "", "c", 0))
	w.Write("c/x.go", source("c", "", "d", 0))
	w.Commit("Start")
	return w
}

func source(name, constraint, imported string, value int) string {
	text := "package " + name + "\n\n"
	if constraint != "" {
		text = "//go:build " + constraint + "\n\n" + text
	}
	if imported != "" {
		text += fmt.Sprintf("import %q\n\nfunc init() { Parts = append(Parts, %s.Parts...) }\n\n", "m/"+imported, imported)
	}
	return text + fmt.Sprintf("func init() { Parts = append(Parts, \"%d\") }\n", value)
}

const (
	changeSource = iota
	changeImport
	changeConstraint
	changeFinding
	changeUnused
	changeEmbedded
	changeTestdata
	changeSharedFile
	changeVariable
	changeDocument
	changeByDeleting
	changeByRenaming
	changeGoLine
	changeTags
	changeToolchainSetting
	changeBranch
	kindsOfChange
)

func (w *world) pick(choices ...string) string { return choices[w.random.IntN(len(choices))] }

// change makes one change of a kind. Values are few, so that old states come back.
func (w *world) change(kind int) (what string) {
	i, value := w.random.IntN(len(packages)), w.random.IntN(4)
	name, tested := packages[i], w.pick(packages[:2]...)
	goFile := name + "/" + w.pick("x.go", "y.go", "x_test.go")
	write := func(file, content string) string {
		w.Write(file, content)
		return "wrote " + file
	}
	switch kind {
	case changeSource:
		return write(goFile, source(name, "", "", value))
	case changeImport:
		return write(goFile, source(name, "", w.pick(append([]string{""}, packages[i+1:]...)...), value))
	case changeConstraint:
		return write(goFile, source(name, w.pick("extra", "!extra", "cgo", "windows"), "", value))
	case changeFinding:
		return write("d/finding.go", "package d\n"+w.pick("", "", "\nvar  ugly int\n", "\nfunc init() { x := 0; x = x }\n"))
	case changeUnused:
		return write(name+"/unused.go", fmt.Sprintf("package %s\n\nfunc Unused() int { return %d }\n", name, w.random.Int()))
	case changeEmbedded:
		return write(name+"/assets/"+w.pick("one.md", "deep/two.txt"), fmt.Sprint(value))
	case changeTestdata:
		return write(tested+"/testdata/"+w.pick("one", "two"), fmt.Sprint(value))
	case changeSharedFile:
		return write("shared/"+tested+".txt", fmt.Sprint(w.random.Int()))
	case changeVariable:
		w.t.Setenv("VARIABLE_"+tested, fmt.Sprint(w.random.Int()))
		return "set VARIABLE_" + tested
	case changeDocument:
		return write("README.md", fmt.Sprint(value))
	case changeByDeleting, changeByRenaming:
		return w.removeFile(kind == changeByRenaming)
	case changeGoLine:
		return write("go.mod", "module m\n\ngo "+w.pick("1.21", "1.22")+"\n")
	case changeTags:
		return write("treemark.toml", w.pick("", "[checks.test]\ntags = ['extra']\n[checks.vet]\ntags = ['extra']\n"))
	case changeToolchainSetting:
		return write("../home/.config/go/env", w.pick("", "GOFLAGS=-tags=extra\n", "CGO_ENABLED=0\n"))
	default:
		w.Commit("More")
		w.Git("checkout", "-q", w.pick(strings.Fields(w.Git("rev-list", "-n", "4", "HEAD"))...), "--", ".")
		return "went back to an earlier commit"
	}
}

func (w *world) removeFile(rename bool) (what string) {
	files := slices.DeleteFunc(strings.Fields(w.Git("ls-files", "--cached", "--others")), func(file string) bool {
		_, err := os.Stat(filepath.Join(w.Dir, file))
		return err != nil || slices.Contains([]string{"go.mod", "lib.go", "lib_test.go", "keep"}, path.Base(file))
	})
	if len(files) == 0 {
		return "found nothing to remove"
	}
	file := w.pick(files...)
	to := filepath.Join(w.t.TempDir(), "deleted")
	if rename {
		to = filepath.Join(w.Dir, path.Dir(file), w.pick("y", "y_test", "y_windows", "_y")+path.Ext(file))
	}
	if err := os.Rename(filepath.Join(w.Dir, file), to); err != nil {
		w.t.Fatal(err)
	}
	return "moved " + file + " to " + to
}

// run runs ci. A fresh run gets an empty store, so it cannot correct the real one.
func (w *world) run(fresh bool) *engine.Outcome {
	e, err := engine.Open(w.t.Context(), w.Dir)
	if err != nil {
		w.t.Fatal(err)
	}
	if fresh {
		e = e.WithCache(cache.InMemory())
	}
	tree, err := e.WorkingTree(w.t.Context())
	if err != nil {
		w.t.Fatal(err)
	}
	defer tree.Close()
	outcome, err := tree.Run(w.t.Context(), engine.Request{Tier: checks.CI, Force: fresh})
	if err != nil || outcome.Count(engine.Broken) > 0 {
		w.t.Fatalf("ci broke: %v, %+v", err, outcome)
	}
	return outcome
}

// verdicts lists the checks and test packages that failed.
func verdicts(o *engine.Outcome) (failed []string) {
	for _, check := range o.Checks {
		if check.Status == engine.Failed {
			failed = append(failed, check.Name)
		}
		for _, unit := range check.Units {
			if check.Name == "test" && unit.Status == engine.Failed {
				failed = append(failed, "test of "+unit.Name)
			}
		}
	}
	return failed
}
