// Package gotest follows a run of `go test`: which packages passed, and what
// their tests read.
package gotest

import (
	_ "embed"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/treemark/treemark/checks"
)

//go:embed logger.go.txt
var loggerSource string

// ObserverFiles returns the files, by their paths under goroot, that make a
// test binary log what it reads. They are for [Overlay].
func ObserverFiles(goroot string) map[string]string {
	logger := filepath.Join(goroot, "src", "0treemark", "logger.go")
	importer := filepath.Join(goroot, "src", "testing", "internal", "testdeps", "treemark.go")
	return map[string]string{logger: loggerSource, importer: "package testdeps\n\nimport _ \"0treemark\"\n"}
}

// An Observer collects the logs of test binaries that were built with
// [ObserverFiles]. Run them with Env, then call Reads. The zero Observer has no logs.
type Observer struct {
	Env []string

	dir   string
	start time.Time
}

// NewObserver prepares to observe tests in the tree at root. It works in dir.
func NewObserver(root, dir string) (*Observer, error) {
	logs := filepath.Join(dir, "logs")
	env := []string{"TREEMARK_OBSERVE_ROOT=" + root, "TREEMARK_OBSERVE_LOG=" + logs + "/", "TREEMARK_OBSERVE_TRACED="}
	return &Observer{dir: dir, Env: env, start: time.Now()}, os.Mkdir(logs, 0o700)
}

// Reads is what one package's tests were seen to do through package os.
// Under a tracer, which sees the rest, it has only the variables.
type Reads struct{ checks.Usage }

// Reads returns the logs by the directory of the package. A package without
// one was not observed.
func (o *Observer) Reads() map[string]*Reads {
	all := map[string]*Reads{}
	if o.dir == "" {
		return all
	}
	unsound := map[string]bool{}
	logs, _ := os.ReadDir(filepath.Join(o.dir, "logs"))
	for _, log := range logs {
		text, _ := os.ReadFile(filepath.Join(o.dir, "logs", log.Name()))
		records := strings.Split(string(text), "\x00")
		dir, named := packageOf(records)
		if !named {
			continue
		}
		// A binary may run more than once, as under retries or an -exec wrapper.
		if all[dir] == nil {
			all[dir] = &Reads{checks.Usage{Start: o.start}}
		}
		if !all[dir].parseLog(records) {
			unsound[dir] = true
		}
	}
	for dir := range unsound {
		delete(all, dir)
	}
	return all
}

func packageOf(records []string) (dir string, found bool) {
	for _, record := range records {
		if dir, found := strings.CutPrefix(record, "p"); found {
			return path.Clean(dir), true
		}
	}
	return "", false
}

// parseLog adds a log's records. It refuses one that is cut short, or holds anything that it does not know.
func (r *Reads) parseLog(records []string) bool {
	last := len(records) - 1
	for _, record := range records[:last] {
		if record == "" {
			return false
		}
		switch op, name := record[0], record[1:]; op {
		case 'p':
		case 'e':
			r.Variables = append(r.Variables, name)
		case 'x':
			r.Subprocess = true
		case 'l':
			r.Programs = append(r.Programs, name)
		default:
			access := accessOf(op)
			if access == 0 || !path.IsAbs(name) {
				return false
			}
			r.Add(name, access|checks.ByProgram)
		}
	}
	return records[last] == ""
}

// accessOf reads the letter of a record about a path. A capital means that nothing was there.
func accessOf(op byte) checks.Access {
	switch op {
	case 'o':
		return checks.Read | checks.Loaded
	case 'O', 'S':
		return checks.Probed | checks.Missing
	case 's':
		return checks.Probed
	case 'w': // The flags of os.OpenFile are not seen.
		return checks.Read | checks.Written
	case 'W':
		return checks.Read | checks.Written | checks.Missing
	}
	return 0
}
