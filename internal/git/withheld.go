package git

import (
	"bufio"
	"context"
	"errors"
	"hash/maphash"
	"io"
	"strings"
)

// A withheldFile is a changed file whose lines git does not show, since it is
// binary, large, or has an attribute that says so.
type withheldFile struct {
	commit, path string
	blobs        []string // in each parent, and last its own; all zeros where it is absent
}

const (
	// maxPiece is how much of one line is visited at a time. Each piece repeats
	// the last pieceOverlap bytes of the one before, so nothing shorter is cut.
	maxPiece     = 1 << 20
	pieceOverlap = 8 << 10
	// maxOldLines bounds what is remembered of the parents. Lines past it count as added.
	maxOldLines = 2 << 20
)

// withheldLines visits every line of each file. One counts as added if no parent has its text.
func (r *Repo) withheldLines(ctx context.Context, files []withheldFile, visit func(*PatchLine)) error {
	type blob struct {
		file  withheldFile
		isOwn bool
	}
	var ids []string
	var blobs []blob
	for _, file := range files {
		if len(file.blobs) == 0 || isZero(file.blobs[len(file.blobs)-1]) {
			continue
		}
		for i, id := range file.blobs {
			if !isZero(id) {
				ids = append(ids, id)
				blobs = append(blobs, blob{file, i == len(file.blobs)-1})
			}
		}
	}
	seed := maphash.MakeSeed()
	old := map[uint64]bool{}
	return r.streamObjects(ctx, ids, func(i int, _ int64, content io.Reader) error {
		if !blobs[i].isOwn {
			return eachPiece(content, func(_ int, text []byte) {
				if len(old) < maxOldLines {
					old[maphash.Bytes(seed, text)] = true
				}
			})
		}
		defer clear(old)
		line := PatchLine{Commit: blobs[i].file.commit, Path: blobs[i].file.path}
		return eachPiece(content, func(number int, text []byte) {
			line.Number = number
			line.Text = text
			line.Added = len(old) == 0 || !old[maphash.Bytes(seed, text)]
			visit(&line)
		})
	})
}

func isZero(id string) bool { return strings.Trim(id, "0") == "" }

// eachPiece visits each line, in pieces if it is long.
func eachPiece(content io.Reader, visit func(number int, text []byte)) error {
	reader := bufio.NewReaderSize(content, 32<<10)
	var carried []byte
	for number := 1; ; {
		text, whole, err := readLine(reader, carried, maxPiece)
		if err == nil || len(text) > 0 {
			visit(number, text)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		carried = text[:0]
		if whole {
			number++
		} else {
			carried = append(carried, text[len(text)-pieceOverlap:]...)
		}
	}
}
