// Bench times whole Treemark processes beside their peers, in repositories
// that it generates, and prints Markdown tables. Run it with `mage bench`, on
// an otherwise idle machine.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/dev/gittest"
	"github.com/treemark/treemark/internal/sys"
)

var (
	only     = flag.String("only", "", "the groups to run, with commas between (default: the quick ones)")
	ownRepo  = flag.String("repo", "", "a Go repository to clone instead of the generated module; history and faults need one")
	ownLeaf  = flag.String("leaves", "", "with -repo: three Go files in packages that few others import, with commas between")
	replayed = flag.Int("n", 50, "how many commits history replays, and how many faults are made")
)

type group struct {
	name string
	run  func(*bench)
	// isQuick means that it runs without being named.
	isQuick bool
}

func groups() []group {
	return []group{
		{"hooks", hooks, true},
		{"commits", commits, true},
		{"mage", mage, true},
		{"results", results, true},
		{"cold", cold, true},
		{"planning", planning, true},
		{"github", githubPlan, true},
		{"rules", rules, true},
		{"files", fileChecks, true},
		{"tracing", tracing, true},
		{"daily", daily, true},
		{"agents", agents, true},
		{"scale", scale, false},
		{"history", history, false},
		{"faults", faults, false},
	}
}

// A bench is a scratch directory with a home of its own and a built treemark.
type bench struct {
	dir string
	env []string
}

func main() {
	flag.Parse()
	log.SetFlags(0)
	dir := must(os.MkdirTemp("", "treemark-bench-"))
	defer func() { check(sys.RemoveAll(dir)) }()
	b := &bench{dir: must(filepath.EvalSymlinks(dir))}
	// It is built as the README says, unless the caller sets CGO_ENABLED.
	bin := filepath.Join(b.dir, "bin")
	build := exec.Command("go", "build", "-o", bin+"/", "./cmd/treemark")
	build.Env, build.Stderr = append([]string{"CGO_ENABLED=0"}, os.Environ()...), os.Stderr
	check(build.Run())
	b.env = append(must(gittest.Env(filepath.Join(b.dir, "home"))), "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"),
		"TURBO_TELEMETRY_DISABLED=1", "TURBO_NO_UPDATE_NOTIFIER=1", "DO_NOT_TRACK=1")

	here := repo{b, "."}
	fmt.Printf("%s/%s, %d cores, %s, %s\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), here.sh("git version"))
	for _, g := range groups() {
		if slices.Contains(strings.Split(*only, ","), g.name) || *only == "" && g.isQuick {
			fmt.Printf("\n## %s\n\n", g.name)
			g.run(b)
		}
	}
}

// check ends the run, by a panic so that the scratch directory is removed. A
// figure from a command that failed would mean nothing.
func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// peer returns the program of an npm package's, installing the peers if needed.
// Native binaries are taken as they are, not through their Node launchers.
func peer(pattern string) string {
	dir := must(sys.CacheDir("bench-peers"))
	pattern = filepath.Join(dir, "node_modules", pattern)
	if found, _ := filepath.Glob(pattern); found == nil {
		install := exec.Command("npm", "install", "--silent", "--ignore-scripts", "--prefix", dir,
			"lefthook@2.3.3", "@j178/prek@0.5.3", "turbo@2.11.18", "cc-safety-net@2.4.5")
		install.Stderr = os.Stderr
		check(install.Run())
	}
	found, _ := filepath.Glob(pattern)
	if found == nil {
		log.Panicf("npm installed nothing at %s", pattern)
	}
	return found[0]
}
