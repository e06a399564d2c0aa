// Package runlog keeps all that each check printed when it last ran, for
// `treemark log`. The logs are in a worktree's git directory, where only their
// owner can read them. A log that cannot be written is dropped: it never fails a run.
package runlog

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/treemark/treemark/internal/plaintext"
)

const (
	// maxSize is how much of one check's output is kept whole. Of the rest, only the two ends are.
	maxSize = 64 << 20
	// indexFile names the checks of the last run that ran any, one a line.
	indexFile = "last-run"
)

func dirIn(gitDir string) string { return filepath.Join(gitDir, "treemark-log") }

func fileName(check string) string { return url.QueryEscape(check) + ".log" }

// A Run is the logs of one run.
type Run struct {
	dir    string
	checks []string

	mu  sync.Mutex
	ran []string
}

// Start begins the logs of a run, in a tree that has these checks. Nothing is written until one runs.
func Start(gitDir string, checks []string) *Run { return &Run{dir: dirIn(gitDir), checks: checks} }

// Check replaces the log of a check that is about to run in a directory.
func (r *Run) Check(name, workDir string) *Log {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.ran) == 0 {
		_ = os.MkdirAll(r.dir, 0o700)
		r.removeObsolete()
	}
	r.ran = append(r.ran, name)
	_ = os.WriteFile(filepath.Join(r.dir, indexFile), []byte(strings.Join(r.ran, "\n")), 0o600)

	// A new file keeps the output of a run that is still going from mixing with this one's.
	path := filepath.Join(r.dir, fileName(name))
	_ = os.Remove(path)
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return &Log{}
	}
	log := &Log{file: file, room: maxSize}
	fmt.Fprintf(log, "%q\n", workDir)
	return log
}

// removeObsolete removes the logs of checks that the tree does not have.
func (r *Run) removeObsolete() {
	entries, _ := os.ReadDir(r.dir)
	for _, entry := range entries {
		if !slices.ContainsFunc(r.checks, func(check string) bool { return fileName(check) == entry.Name() }) {
			_ = os.Remove(filepath.Join(r.dir, entry.Name()))
		}
	}
}

// A Log takes one check's output, from any goroutine.
type Log struct {
	mu       sync.Mutex
	file     *os.File // or nil
	room     int
	overflow plaintext.Excerpt
}

// Write never fails.
func (l *Log) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file != nil {
		fits := min(len(data), l.room)
		l.room -= fits
		_, _ = l.file.Write(data[:fits])
		_, _ = l.overflow.Write(data[fits:])
	}
	return len(data), nil
}

// AddMissing adds those of a check's findings that no command printed.
func (l *Log) AddMissing(findings []string) {
	if l.file == nil || len(findings) == 0 {
		return
	}
	printed, _ := io.ReadAll(io.NewSectionReader(l.file, 0, maxSize))
	for _, finding := range findings {
		firstLine, _, _ := strings.Cut(strings.TrimSpace(finding), "\n")
		if !bytes.Contains(printed, []byte(firstLine)) {
			fmt.Fprintln(l, strings.TrimRight(finding, "\n"))
		}
	}
}

// Close ends the log.
func (l *Log) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file != nil {
		_, _ = l.file.WriteString(l.overflow.String())
		_ = l.file.Close()
		l.file = nil
	}
}

// LastRun names the checks that ran in the last run that ran any.
func LastRun(gitDir string) []string {
	index, _ := os.ReadFile(filepath.Join(dirIn(gitDir), indexFile))
	return strings.FieldsFunc(string(index), func(r rune) bool { return r == '\n' })
}

// Read calls visit with each line of a check's last output, and the directory that it ran in.
func Read(gitDir, check string, visit func(line, workDir string)) error {
	file, err := os.Open(filepath.Join(dirIn(gitDir), fileName(check)))
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, 2*maxSize)
	lines.Scan()
	workDir, err := strconv.Unquote(lines.Text())
	if err != nil {
		return os.ErrNotExist // The disk was full.
	}
	for lines.Scan() {
		visit(lines.Text(), workDir)
	}
	return lines.Err()
}

// Clear removes a worktree's logs.
func Clear(gitDir string) error { return os.RemoveAll(dirIn(gitDir)) }
