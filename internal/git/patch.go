package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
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

// patchFormat has git follow renames, so that a moved file adds nothing, and
// name in full the blobs of the files that it will not show.
func patchFormat(command string, args ...string) []string {
	return slices.Concat(SmallMemory("-c", "core.quotePath=true", command, "--patch", "--unified=3", "--full-index",
		"--find-renames", "--irreversible-delete", "--no-prefix", "--no-textconv", "--no-ext-diff", "--no-color"), args)
}

// StagedLines visits what the index adds to a commit or tree, with one git process.
func (r *Repo) StagedLines(ctx context.Context, base string, visit func(*PatchLine)) error {
	return r.patchLines(ctx, nil, visit, patchFormat("diff-index", "--cached", base, "--"))
}

// TreeLines visits what a tree adds to a commit.
func (r *Repo) TreeLines(ctx context.Context, commit, tree string, visit func(*PatchLine)) error {
	return r.patchLines(ctx, nil, visit, patchFormat("diff-tree", "-r", commit, tree, "--"))
}

func (r *Repo) patchLines(ctx context.Context, stdin io.Reader, visit func(*PatchLine), args []string) error {
	readWithheld := func(files []withheldFile) error { return r.withheldLines(ctx, files, visit) }
	return r.Stream(ctx, stdin, func(patch io.Reader) error { return parsePatch(patch, visit, readWithheld) }, args...)
}

// A patchParser holds one line at a time. It goes by each line's first
// characters, since the counts in the header of a merge's hunk are not reliable.
type patchParser struct {
	line    PatchLine
	columns int      // of + and - before each line of the hunk: one for each parent
	blobs   []string // of the current file: in each parent, and last its own
	// withheld is the current commit's files that git took for binary.
	withheld []withheldFile
}

// parsePatch visits the lines of a patch. After each commit it hands the files
// whose lines git has left out to readWithheld.
func parsePatch(patch io.Reader, visit func(*PatchLine), readWithheld func([]withheldFile) error) error {
	reader := bufio.NewReaderSize(patch, 32<<10)
	var p patchParser
	var text []byte
	for {
		var err error
		text, _, err = readLine(reader, text[:0], math.MaxInt)
		switch {
		case errors.Is(err, io.EOF):
			return readWithheld(p.withheld)
		case err != nil:
		case p.columns > 0 && (len(text) == 0 || text[0] == ' ' || text[0] == '+' || text[0] == '-'):
			p.hunkLine(text, visit)
		case IsID(string(text)):
			err = readWithheld(p.withheld)
			p = patchParser{line: PatchLine{Commit: string(text)}}
		default:
			err = p.headerLine(string(text))
		}
		if err != nil {
			return err
		}
	}
}

func (p *patchParser) hunkLine(text []byte, visit func(*PatchLine)) {
	signs := text[:min(p.columns, len(text))]
	if bytes.IndexByte(signs, '-') >= 0 {
		return
	}
	p.line.Added = bytes.Count(signs, []byte("+")) == p.columns
	p.line.Text = text[len(signs):]
	visit(&p.line)
	p.line.Number++
}

func (p *patchParser) headerLine(text string) error {
	word, rest, _ := strings.Cut(text, " ")
	switch {
	case strings.HasPrefix(word, "@@"):
		_, added, _ := strings.Cut(text, " +")
		start, err := strconv.Atoi(added[:max(strings.IndexAny(added, ", "), 0)])
		if err != nil {
			return fmt.Errorf("git printed %.40q, which does not start a hunk", text)
		}
		p.columns = len(word) - 1
		p.line.Number = start
	case word == "diff":
		form, paths, _ := strings.Cut(rest, " ")
		if form == "--git" { // It names the path twice, unless a "rename to" follows.
			paths = paths[:len(paths)/2]
		}
		p.columns = 0
		p.line.Path = unquotePath(paths)
	case strings.HasPrefix(text, "rename to "):
		p.line.Path = unquotePath(strings.TrimPrefix(text, "rename to "))
	case word == "+++":
		p.line.Path = unquotePath(strings.TrimSuffix(rest, "\t"))
	case word == "index":
		ids, _, _ := strings.Cut(rest, " ")
		p.blobs = strings.FieldsFunc(ids, func(r rune) bool { return r == ',' || r == '.' })
	case word == "Binary":
		p.withheld = append(p.withheld, withheldFile{commit: p.line.Commit, path: p.line.Path, blobs: p.blobs})
	}
	return nil
}

func unquotePath(path string) string {
	if unquoted, err := strconv.Unquote(path); err == nil && path[0] == '"' {
		return unquoted
	}
	return path
}

// readLine appends the next line to text, or only a piece of it once text has
// reached limit. A bufio.Scanner would search a long line from its start after each read.
func readLine(reader *bufio.Reader, text []byte, limit int) (_ []byte, whole bool, err error) {
	for len(text) < limit {
		piece, err := reader.ReadSlice('\n')
		text = append(text, piece...)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.TrimSuffix(text, []byte("\n")), true, err
		}
	}
	return text, false, nil
}
