package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// A PatchLine is a line that a change adds, or one of the three on each side of it.
type PatchLine struct {
	Commit string // "" for a staged change
	Path   string
	Number int
	Added  bool
	Text   []byte // without its newline, and valid only during the visit
}

// patchFormat has git show every file as text, so that no attribute hides one,
// and follow renames, so that a moved file adds nothing.
func patchFormat(command string, args ...string) []string {
	return append([]string{"-c", "core.quotePath=true", command, "--patch", "--unified=3", "--text", "--find-renames",
		"--irreversible-delete", "--no-prefix", "--no-textconv", "--no-ext-diff", "--no-color"}, args...)
}

// StagedLines visits what the index adds to a commit or tree, with one git process.
func (r *Repo) StagedLines(ctx context.Context, base string, visit func(*PatchLine)) error {
	return r.patchLines(ctx, visit, patchFormat("diff-index", "--cached", base, "--"))
}

// TreeLines visits what a tree adds to a commit.
func (r *Repo) TreeLines(ctx context.Context, commit, tree string, visit func(*PatchLine)) error {
	return r.patchLines(ctx, visit, patchFormat("diff-tree", "-r", commit, tree, "--"))
}

func (r *Repo) patchLines(ctx context.Context, visit func(*PatchLine), args []string) error {
	return r.Stream(ctx, nil, func(patch io.Reader) error { return parsePatch(patch, visit, func(_, _ string) error { return nil }) }, args...)
}

// parsePatch holds one line at a time. It goes by each line's first characters,
// since the counts in the header of a merge's hunk are not reliable. Withheld is
// told of each file of a merge that git took for binary, as it does despite --text.
func parsePatch(patch io.Reader, visit func(*PatchLine), withheld func(commit, path string) error) error {
	reader := bufio.NewReaderSize(patch, 32<<10)
	var line PatchLine
	var text []byte
	columns := 0 // of + and - before each line of the hunk: one for each parent
	for {
		var err error
		if text, err = readLine(reader, text[:0]); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch {
		case columns > 0 && (len(text) == 0 || text[0] == ' ' || text[0] == '+' || text[0] == '-'):
			signs := text[:min(columns, len(text))]
			if bytes.IndexByte(signs, '-') < 0 {
				line.Added, line.Text = bytes.Count(signs, []byte("+")) == columns, text[len(signs):]
				visit(&line)
				line.Number++
			}
		case bytes.HasPrefix(text, []byte("@@")):
			ranges := strings.TrimLeft(string(text), "@")
			_, added, _ := strings.Cut(ranges, " +")
			start, err := strconv.Atoi(added[:max(strings.IndexAny(added, ", "), 0)])
			if err != nil {
				return fmt.Errorf("git printed %.40q, which does not start a hunk", text)
			}
			columns, line.Number = len(text)-len(ranges)-1, start
		case bytes.HasPrefix(text, []byte("+++ ")):
			line.Path = unquotePath(strings.TrimSuffix(string(text[4:]), "\t"))
		case bytes.HasPrefix(text, []byte("diff ")):
			columns, line.Path = 0, unquotePath(strings.TrimPrefix(string(text), "diff --combined "))
		case string(text) == "Binary files differ":
			if err := withheld(line.Commit, line.Path); err != nil {
				return err
			}
		case len(text) >= 40 && len(bytes.Trim(text, "0123456789abcdef")) == 0:
			columns, line.Commit = 0, string(text)
		}
	}
}

func unquotePath(path string) string {
	if unquoted, err := strconv.Unquote(path); err == nil && path[0] == '"' {
		return unquoted
	}
	return path
}

// readLine appends the next line to text. A bufio.Scanner would search a long
// line from its start after each read, and a binary file can be one line.
func readLine(reader *bufio.Reader, text []byte) ([]byte, error) {
	for {
		piece, err := reader.ReadSlice('\n')
		if text = append(text, piece...); !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.TrimSuffix(text, []byte("\n")), err
		}
	}
}

// An Edit is a regular file that one tree has and another had differently.
// Before is empty for a new file.
type Edit struct{ Before, After Entry }

// Edits lists the files that are new, changed or renamed in to.
func (r *Repo) Edits(ctx context.Context, from, to string) (edits []Edit, err error) {
	out, err := r.Output(ctx, "diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--find-renames", from, to, "--")
	if err != nil {
		return nil, err
	}
	for fields := SplitNUL(out); len(fields) > 0; {
		head := strings.Fields(strings.TrimPrefix(fields[0], ":")) // two modes, two ids and a status
		paths := 1
		if len(head) == 5 && head[4][0] == 'R' {
			paths = 2
		}
		if len(head) != 5 || len(fields) <= paths {
			return nil, errors.New("git diff-tree printed something that is not a change")
		}
		edit := Edit{After: Entry{Path: fields[paths], Mode: Mode(head[1]), ID: head[3]}}
		if Mode(head[0]).Regular() {
			edit.Before = Entry{Path: fields[1], Mode: Mode(head[0]), ID: head[2]}
		}
		if fields = fields[paths+1:]; edit.After.Mode.Regular() {
			edits = append(edits, edit)
		}
	}
	return edits, nil
}

// HeadOrEmpty returns HEAD's id, or before the first commit the empty tree's.
func (r *Repo) HeadOrEmpty(ctx context.Context) (string, error) {
	commits, err := r.Commits(ctx, "HEAD")
	if err != nil {
		return "", err
	}
	if commits[0].ID != "" {
		return commits[0].ID, nil
	}
	return r.Line(ctx, "hash-object", "-t", "tree", "--stdin")
}
