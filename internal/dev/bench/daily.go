package main

import (
	"bufio"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"log"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/treemark/treemark/internal/sys"
)

// daily times `watch` and `test` beside gotestsum and go test.
func daily(b *bench) {
	ours, leaves := b.goRepo()
	theirs := b.clone(ours.path, 1)
	header("", "Treemark", "Peer", "Faster by")
	saveToVerdict(ours, theirs, leaves)
	oneTest(ours, path.Dir(leaves[0]))
	idleWatch(b)
}

// A watchProcess is a program that runs until it is stopped.
type watchProcess struct {
	cmd   *exec.Cmd
	lines *bufio.Scanner
	// verdict matches the line that ends a run.
	verdict *regexp.Regexp
}

func (p process) watch(verdict string) *watchProcess {
	cmd := exec.Command(p.args[0], p.args[1:]...)
	cmd.Dir = p.path
	cmd.Env = p.bench.env
	output := must(cmd.StdoutPipe())
	cmd.Stderr = cmd.Stdout
	check(cmd.Start())
	return &watchProcess{cmd: cmd, lines: bufio.NewScanner(output), verdict: regexp.MustCompile(verdict)}
}

func (w *watchProcess) awaitVerdict() {
	for w.lines.Scan() {
		if w.verdict.MatchString(w.lines.Text()) {
			return
		}
	}
	log.Panicf("%q ended without a verdict", w.cmd.Args)
}

func (w *watchProcess) stop() {
	_ = w.cmd.Process.Signal(os.Interrupt)
	_ = w.cmd.Wait()
}

const treemarkVerdict = `^ci (passed|failed) for`

// saveToVerdict gives each side a clone of its own, and edits them in turn.
func saveToVerdict(ours, theirs repo, leaves []string) {
	program := gotestsum()
	warm := theirs.process("go", "test", "./...")
	warm.exit = anyExit
	warm.run()
	sides := []repo{ours, theirs}
	watches := []*watchProcess{
		ours.treemark("watch").watch(treemarkVerdict),
		theirs.process(program, "--watch", "--packages=./...").watch(`^DONE `),
	}
	defer watches[0].stop()
	defer watches[1].stop()
	watches[0].awaitVerdict()
	const rounds = 3
	for _, leaf := range leaves {
		var medians []time.Duration
		for i, side := range sides {
			var times []time.Duration
			for range rounds {
				time.Sleep(time.Second) // Gotestsum drops the events that closely follow a run.
				start := time.Now()
				side.editFunction(leaf)
				watches[i].awaitVerdict()
				times = append(times, time.Since(start))
			}
			slices.Sort(times)
			medians = append(medians, times[rounds/2])
		}
		row("Save to verdict, "+leaf+", beside `gotestsum --watch`",
			show(medians[0]), show(medians[1]), ratio(medians[1], medians[0]))
	}
}

// editFunction changes what the last function of several lines in a file compiles to, and nothing else.
func (r repo) editFunction(file string) {
	source := must(os.ReadFile(filepath.Join(r.path, file)))
	files := token.NewFileSet()
	for _, decl := range slices.Backward(must(parser.ParseFile(files, file, source, 0)).Decls) {
		function, ok := decl.(*ast.FuncDecl)
		if !ok || function.Body == nil {
			continue
		}
		if at := files.Position(function.Body.Lbrace).Offset + 1; source[at] == '\n' {
			unique := time.Now().Format(time.StampNano)
			statement := fmt.Sprintf("\n\tif cap(make(chan bool)) > 0 {\n\t\tpanic(%q)\n\t}", unique)
			r.write(file, string(source[:at])+statement+string(source[at:]))
			return
		}
	}
	log.Panicf("%s has no function of several lines", file)
}

// oneTest runs the first test of a package, as when debugging it.
func oneTest(r repo, dir string) {
	dir = "./" + dir
	name, _, _ := strings.Cut(r.sh("go test -list '^Test' "+dir), "\n")
	pattern := "^" + name + "$"
	both := func(r repo) []process {
		return []process{
			r.treemark("test", dir, "--run", pattern),
			r.process("go", "test", "-count=1", dir, "-run", pattern),
		}
	}
	race(1, nil, both(r)...)
	times := race(9, nil, both(r)...)
	row("One test, beside `go test -count=1 -run`", show(times[0]), show(times[1]), ratio(times[1], times[0]))

	worktree := repo{r.bench, filepath.Join(r.dir, "worktree")}
	r.sh("git commit -q --no-verify -a -m Edit")
	var made int
	processes := both(worktree)
	times = make([]time.Duration, len(processes))
	const worktrees = 3
	for range worktrees {
		for i, p := range processes {
			made++
			p.path = fmt.Sprint(worktree.path, made)
			r.process("git", "worktree", "add", "-q", "--detach", p.path).run()
			took, _ := p.run()
			times[i] += took / worktrees
		}
	}
	row("The same in a new worktree", show(times[0]), show(times[1]), ratio(times[1], times[0]))
}

// idleWatch reads the processor time and memory of a watch that has nothing to do. It needs Linux's /proc.
func idleWatch(b *bench) {
	r := b.fileRepo(15_000)
	r.settle() // After its verdict, watch scans what is not committed for secrets.
	watch := r.treemark("watch").watch(treemarkVerdict)
	defer watch.stop()
	watch.awaitVerdict()
	proc := fmt.Sprint("/proc/", watch.cmd.Process.Pid)
	if !sys.Exists(proc) {
		return
	}
	ticks := func() (user, system int) {
		_, afterName, _ := strings.Cut(string(must(os.ReadFile(proc+"/stat"))), ") ")
		must(fmt.Sscan(strings.Join(strings.Fields(afterName)[11:13], " "), &user, &system))
		return user, system
	}
	time.Sleep(3 * time.Second)
	userBefore, systemBefore := ticks()
	time.Sleep(10 * time.Second)
	user, system := ticks()
	var kilobytes int
	_, resident, _ := strings.Cut(string(must(os.ReadFile(proc+"/status"))), "VmRSS:")
	must(fmt.Sscan(resident, &kilobytes))
	used := 10 * (user + system - userBefore - systemBefore)
	row("Idle `watch` at 15,000 files, for 10 s", fmt.Sprintf("%d ms of processor, %d MB", used, kilobytes/1024), "", "")
}

// gotestsum returns that program, installing it if needed.
func gotestsum() string {
	dir := must(sys.CacheDir("bench-peers"))
	program := filepath.Join(dir, "gotestsum")
	if !sys.Exists(program) {
		install := exec.Command("go", "install", "gotest.tools/gotestsum@v1.13.0")
		install.Env = append(os.Environ(), "GOBIN="+dir)
		install.Stderr = os.Stderr
		check(install.Run())
	}
	return program
}
