package review

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
)

// format is the version of the verdicts' files.
const format = 1

// A Result is how a review ended.
type Result string

// The results.
const (
	Approve        Result = "approve"
	RequestChanges Result = "request_changes"
	Block          Result = "block"
	Error          Result = "error"
	Skip           Result = "skip"
)

// Satisfies reports whether the result lets a commit be pushed.
func (r Result) Satisfies() bool { return r == Approve || r == Skip }

// Objects reports whether the reviewer found something to change.
func (r Result) Objects() bool { return r == RequestChanges || r == Block }

// Decided reports whether there is a result other than an error.
func (r Result) Decided() bool { return r.Satisfies() || r.Objects() }

// A Verdict is one file, COMMIT/REVIEWER.NUMBER.json, which never changes once it is written.
type Verdict struct {
	Format   int       `json:"format"`
	Commit   string    `json:"commit"`
	Reviewer string    `json:"reviewer"`
	Result   Result    `json:"result"`
	Time     time.Time `json:"time"`
	// Reason is why it was skipped, or what the error was.
	Reason string `json:"reason,omitempty"`
	Report string `json:"report,omitempty"`
	// Over is the objection that a skip overrides.
	Over string `json:"over,omitempty"`
}

// String names the verdict, as in "block on 1a2b3c4d5e".
func (v Verdict) String() string { return string(v.Result) + " on " + git.Short(v.Commit) }

// stem starts the names of a reviewer's files. It holds no dot.
func stem(reviewer string) string { return strings.ReplaceAll(url.QueryEscape(reviewer), ".", "%2E") }

// A file is the name of one verdict.
type file struct {
	name, stem string
	number     int
}

// files lists a commit's verdicts in the order they were given.
func (r *Reviews) files(commit string) ([]file, error) {
	entries, err := os.ReadDir(filepath.Join(r.dir, commit))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var files []file
	for _, entry := range entries {
		if parts := strings.Split(entry.Name(), "."); len(parts) == 3 && parts[2] == "json" {
			number, _ := strconv.Atoi(parts[1])
			files = append(files, file{entry.Name(), parts[0], number})
		}
	}
	slices.SortFunc(files, func(a, b file) int { return cmp.Compare(a.number, b.number) })
	return files, err
}

// verdicts returns each reviewer's current verdict on a commit: its last, but
// that only an approval replaces a skip. A review that was already running
// when it was skipped must not undo that.
func (r *Reviews) verdicts(commit string) (map[string]Verdict, error) {
	files, err := r.files(commit)
	state := map[string]Verdict{}
	for _, f := range files {
		reviewer, _ := url.QueryUnescape(f.stem)
		last, next := state[reviewer], r.read(commit, reviewer, f.name)
		if last.Result == Skip && !next.Result.Satisfies() {
			last, next = next, last
		}
		if next.Result == Skip && last.Result.Objects() {
			next.Over = last.String()
		} else if next.Result == Skip && last.Result == Skip {
			next.Over = cmp.Or(next.Over, last.Over)
		}
		state[reviewer] = next
	}
	return state, err
}

// read takes a file that is damaged, misfiled or of another format for an error, never for nothing.
func (r *Reviews) read(commit, reviewer, name string) (v Verdict) {
	path := filepath.Join(r.dir, commit, name)
	text, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(text, &v) != nil || v.Format != format || v.Commit != commit || v.Reviewer != reviewer {
		return Verdict{Commit: commit, Reviewer: reviewer, Result: Error,
			Reason: path + " is damaged, or was written by a newer Treemark"}
	}
	return v
}

// record stores a verdict under the next free number, and logs it.
func (r *Reviews) record(v Verdict) error {
	v.Format, v.Time = format, time.Now().UTC()
	text, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	dir := filepath.Join(r.dir, v.Commit)
	temp, err := writeTemp(dir, append(text, '\n'))
	if err != nil {
		return fmt.Errorf("the verdict of %s cannot be stored: %w", v.Reviewer, err)
	}
	defer os.Remove(temp)
	files, err := r.files(v.Commit)
	if err != nil {
		return err
	}
	number := 1
	if len(files) > 0 {
		number += files[len(files)-1].number
	}
	// A link appears whole, and unlike a rename it never replaces another's verdict.
	for err = fs.ErrExist; errors.Is(err, fs.ErrExist); number++ {
		err = os.Link(temp, filepath.Join(dir, fmt.Sprintf("%s.%d.json", stem(v.Reviewer), number)))
	}
	if err != nil {
		return fmt.Errorf("the verdict of %s cannot be stored: %w", v.Reviewer, err)
	}
	r.log(v.Commit, v.Reviewer, strings.TrimSuffix(string(v.Result)+": "+v.Reason, ": "))
	return nil
}

func writeTemp(dir string, content []byte) (string, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	temp, err := os.CreateTemp(dir, "tmp-")
	if err != nil {
		return "", err
	}
	_, err = temp.Write(content)
	if err = errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		_ = os.Remove(temp.Name())
	}
	return temp.Name(), err
}

// LogFile holds a line for every decision.
func (r *Reviews) LogFile() string { return filepath.Join(r.dir, "log") }

// log appends a line in one write, so that those of several processes do not mix.
func (r *Reviews) log(commit, who, decision string) {
	_ = os.MkdirAll(r.dir, 0o777)
	if file, err := os.OpenFile(r.LogFile(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666); err == nil {
		defer file.Close()
		fmt.Fprintf(file, "%s %s %s: %s\n", time.Now().UTC().Format(time.RFC3339), cmp.Or(git.Short(commit), "-"), who,
			plaintext.QuoteIfUnsafe(decision))
	}
}
