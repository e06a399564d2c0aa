// Package gotest follows a run of `go test`: which packages passed, and what
// their tests read.
package gotest

import (
	_ "embed"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

//go:embed logger.go.txt
var loggerSource string

// A Toolchain is the Go that runs the tests, as `go env` describes it.
type Toolchain struct{ Root, Version, ModCache string }

// An Observer makes test binaries log what they read. Run Program with "test",
// Flags and Env, then call Reads.
type Observer struct {
	Program string
	Flags   []string
	Env     []string

	dir string
}

// NewObserver prepares to observe tests in the tree at root. It works in dir,
// which must be empty.
func NewObserver(toolchain Toolchain, root, dir string) (*Observer, error) {
	o := &Observer{dir: dir, Env: []string{"TREEMARK_OBSERVE_ROOT=" + root, "TREEMARK_OBSERVE_LOG=" + filepath.Join(dir, "logs") + "/"}}
	goroot := toolchain.Root
	// Go refuses to overlay the module cache, where it keeps the toolchains
	// that it downloads. It accepts the same files under another name.
	if rel, err := filepath.Rel(toolchain.ModCache, goroot); err == nil && filepath.IsLocal(rel) {
		links, err := sys.CacheDir("toolchains")
		if err != nil {
			return nil, err
		}
		goroot = filepath.Join(links, marker.Hash(goroot))
		if err := os.Symlink(toolchain.Root, goroot); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		o.Env = append(o.Env, "GOROOT="+goroot)
	}
	o.Program = filepath.Join(goroot, "bin", "go")
	flag, err := Overlay(dir, map[string]string{
		filepath.Join(goroot, "src", "0treemark", "logger.go"):                         loggerSource,
		filepath.Join(goroot, "src", "testing", "internal", "testdeps", "treemark.go"): "package testdeps\n\nimport _ \"0treemark\"\n",
	})
	o.Flags = []string{flag}
	return o, errors.Join(err, os.Mkdir(filepath.Join(dir, "logs"), 0o700))
}

// Overlay writes files into dir, and returns the flag that makes the go
// command see each at the path that is its key.
func Overlay(dir string, files map[string]string) (flag string, err error) {
	var overlay struct{ Replace map[string]string }
	overlay.Replace = map[string]string{}
	for virtual, content := range files {
		overlay.Replace[virtual] = filepath.Join(dir, marker.Hash(virtual)+"-"+filepath.Base(virtual))
		err = errors.Join(err, os.WriteFile(overlay.Replace[virtual], []byte(content), 0o600))
	}
	text, jsonErr := json.Marshal(overlay)
	file := filepath.Join(dir, "overlay.json")
	return "-overlay=" + file, errors.Join(err, jsonErr, os.WriteFile(file, text, 0o600))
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
