// Package gotest follows a run of `go test`: which packages passed, and what
// their tests read.
package gotest

import (
	_ "embed"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed logger.go.txt
var loggerSource string

// ObserverFiles returns the files, by their paths under goroot, that make a
// test binary log what it reads. They are for [Overlay].
func ObserverFiles(goroot string) map[string]string {
	return map[string]string{
		filepath.Join(goroot, "src", "0treemark", "logger.go"):                         loggerSource,
		filepath.Join(goroot, "src", "testing", "internal", "testdeps", "treemark.go"): "package testdeps\n\nimport _ \"0treemark\"\n",
	}
}

// An Observer collects the logs of test binaries that were built with
// [ObserverFiles]. Run them with Env, then call Reads. The zero Observer has no logs.
type Observer struct {
	Env []string

	dir string
}

// NewObserver prepares to observe tests in the tree at root. It works in dir.
func NewObserver(root, dir string) (*Observer, error) {
	logs := filepath.Join(dir, "logs")
	o := &Observer{dir: dir, Env: []string{"TREEMARK_OBSERVE_ROOT=" + root, "TREEMARK_OBSERVE_LOG=" + logs + "/"}}
	return o, os.Mkdir(logs, 0o700)
}

// Reads is what one package's tests were seen to do. Paths start at the root.
type Reads struct {
	Opened    []string // files read, directories listed, and paths found absent
	Statted   []string
	Variables []string
	Started   []string // programs, as the test named them
	Sought    []string // programs that it looked for on PATH
}

// Reads returns the logs by the directory of the package. A package without
// one was not observed.
func (o *Observer) Reads() map[string]*Reads {
	all := map[string]*Reads{}
	if o.dir == "" {
		return all
	}
	logs, _ := os.ReadDir(filepath.Join(o.dir, "logs"))
	for _, log := range logs {
		if text, err := os.ReadFile(filepath.Join(o.dir, "logs", log.Name())); err == nil {
			if dir, reads, ok := parseLog(string(text)); ok {
				all[dir] = reads.with(all[dir]) // An -exec wrapper may run a binary more than once.
			}
		}
	}
	return all
}

func (r *Reads) with(other *Reads) *Reads {
	if other == nil {
		return r
	}
	return &Reads{
		Opened: slices.Concat(r.Opened, other.Opened), Statted: slices.Concat(r.Statted, other.Statted),
		Variables: slices.Concat(r.Variables, other.Variables),
		Started:   slices.Concat(r.Started, other.Started), Sought: slices.Concat(r.Sought, other.Sought),
	}
}

// parseLog refuses a log with anything in it that it does not know.
func parseLog(text string) (dir string, reads *Reads, ok bool) {
	text, complete := strings.CutSuffix(text, "\x00")
	records := strings.Split(text, "\x00")
	dir, ok = strings.CutPrefix(records[0], "p")
	if !ok || !complete || slices.Contains(records, "") {
		return "", nil, false
	}
	reads = &Reads{}
	for _, record := range records[1:] {
		switch op, name := record[0], record[1:]; {
		case op == 'o' && filepath.IsLocal(name):
			reads.Opened = append(reads.Opened, path.Clean(name))
		case op == 's' && filepath.IsLocal(name):
			reads.Statted = append(reads.Statted, path.Clean(name))
		case op == 'e':
			reads.Variables = append(reads.Variables, name)
		case op == 'x':
			reads.Started = append(reads.Started, name)
		case op == 'l':
			reads.Sought = append(reads.Sought, name)
		default:
			return "", nil, false
		}
	}
	return path.Clean(dir), reads, true
}
