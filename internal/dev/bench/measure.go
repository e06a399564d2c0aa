package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A repo is a directory to run commands in.
type repo struct {
	*bench
	path string
}

// A process is one command to time.
type process struct {
	repo
	args  []string
	stdin string
	env   []string
	exit  int // or anyExit
	// prepare, if set, is called before each run, and is not timed.
	prepare func()
}

const anyExit = -2

func (r repo) process(args ...string) process { return process{repo: r, args: args} }

func (r repo) treemark(args ...string) process {
	return r.process(append([]string{filepath.Join(r.dir, "bin", "treemark")}, args...)...)
}

// sh runs a line that prepares a case, and returns what it printed.
func (r repo) sh(line string) string {
	_, output := r.process("sh", "-ec", line).run()
	return strings.TrimSpace(output)
}

// run gives the process files for its streams. Serving pipes would add our own
// time to that of a process that takes two milliseconds.
func (p process) run() (time.Duration, string) {
	if p.prepare != nil {
		p.prepare()
	}
	in, out := filepath.Join(p.dir, "stdin"), filepath.Join(p.dir, "stdout")
	check(os.WriteFile(in, []byte(p.stdin), 0o600))
	stdin, stdout := must(os.Open(in)), must(os.Create(out))
	defer stdin.Close()
	defer stdout.Close()
	cmd := exec.Command(p.args[0], p.args[1:]...)
	cmd.Dir, cmd.Env = p.path, slices.Concat(p.bench.env, p.env)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stdout
	start := time.Now()
	err := cmd.Run()
	took := time.Since(start)
	output := must(os.ReadFile(out))
	if p.exit != anyExit && cmd.ProcessState.ExitCode() != p.exit {
		log.Panicf("%q in %s: %v\n%s", p.args, p.path, err, output)
	}
	return took, string(output)
}

// expect ends the run unless the process does what it is to be timed for.
func (p process) expect(text string) {
	if _, output := p.run(); !strings.Contains(output, text) {
		log.Panicf("%q did not print %q:\n%s", p.args, text, output)
	}
}

// memory is the peak resident size of the process or any child, as GNU time gives it.
func (p process) memory() string {
	if _, err := os.Stat("/usr/bin/time"); err != nil {
		return "needs /usr/bin/time"
	}
	report := filepath.Join(p.dir, "memory")
	p.args = append([]string{"/usr/bin/time", "-q", "-f", "%M", "-o", report}, p.args...)
	p.run()
	var kilobytes int
	must(fmt.Sscan(string(must(os.ReadFile(report))), &kilobytes))
	return fmt.Sprintf("%d MB", kilobytes/1024)
}

// race times the processes in turn, after prepare, for some rounds. It returns
// their medians. Taking turns spreads the machine's noise evenly.
func race(rounds int, prepare func(round int), processes ...process) []time.Duration {
	times := make([][]time.Duration, len(processes))
	for round := range rounds {
		if prepare != nil {
			prepare(round)
		}
		for turn := range processes {
			i := (turn + round) % len(processes)
			took, _ := processes[i].run()
			times[i] = append(times[i], took)
		}
	}
	medians := make([]time.Duration, len(processes))
	for i := range times {
		slices.Sort(times[i])
		medians[i] = times[i][rounds/2]
	}
	return medians
}

func show(d time.Duration) string {
	switch {
	case d < 100*time.Millisecond:
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	default:
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
}

func ratio(theirs, ours time.Duration) string {
	return fmt.Sprintf("%.2f×", float64(theirs)/float64(ours))
}

func header(names ...string) {
	row(names...)
	fmt.Println("|---" + strings.Repeat("|--:", len(names)-1) + "|")
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }
