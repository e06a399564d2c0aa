package git

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
)

// The functions here read an id that git has already worked out and written
// down, since starting git to ask for it would double what a hook costs. They
// compute nothing, and return "" for anything unusual. The caller then asks git.

// PeekHead returns the commit that HEAD names.
func (r *Repo) PeekHead() string {
	text, _ := os.ReadFile(filepath.Join(r.GitDir, "HEAD"))
	id, _ := r.refPeeker().follow(string(text))
	return id
}

// PeekRefs returns the ids of those of some branches, local or remote, that exist.
func (r *Repo) PeekRefs(names []string) (ids []string, isSure bool) {
	peeker := r.refPeeker()
	for _, name := range names {
		id, isSure := peeker.follow("ref: " + name)
		if !isSure {
			return nil, false
		}
		if id != "" {
			ids = append(ids, id)
		}
	}
	return ids, !exists(filepath.Join(r.CommonDir, "reftable"))
}

// A refPeeker reads the refs in a git directory.
type refPeeker struct {
	dir    string
	packed func() ([]byte, error)
}

func (r *Repo) refPeeker() refPeeker {
	readPacked := func() ([]byte, error) { return os.ReadFile(filepath.Join(r.CommonDir, "packed-refs")) }
	return refPeeker{r.CommonDir, sync.OnceValues(readPacked)}
}

// follow returns the id that the text of a ref leads to, or "" if it leads to no ref.
func (p refPeeker) follow(text string) (id string, isSure bool) {
	const maxSymbolic = 5
	for range maxSymbolic {
		text = strings.TrimSpace(text)
		if IsID(text) {
			return text, true
		}
		name, isSymbolic := strings.CutPrefix(text, "ref: ")
		if !isSymbolic || !filepath.IsLocal(name) {
			return "", false
		}
		loose, err := os.ReadFile(filepath.Join(p.dir, name))
		if os.IsNotExist(err) {
			packed, err := p.packed()
			before, _, found := bytes.Cut(packed, []byte(" "+name+"\n"))
			if !found {
				return "", err == nil || os.IsNotExist(err)
			}
			loose = before[bytes.LastIndexByte(before, '\n')+1:]
		}
		text = string(loose)
	}
	return "", false
}

// PeekTree returns the tree of the index, from the note that `git commit`
// makes there before it calls a hook. Git voids that note whenever an entry
// changes, and builds the commit from it. See gitformat-index, "Cache tree".
func (r *Repo) PeekTree() string {
	file, err := os.Open(r.IndexFile)
	if err != nil {
		return ""
	}
	defer file.Close()
	reader := bufio.NewReaderSize(nil, 32<<10)
	for _, idSize := range []int{20, 32} { // With the wrong size, the names do not have their stated lengths.
		reader.Reset(io.NewSectionReader(file, 0, 1<<40))
		if id := notedTree(reader, idSize); id != "" {
			return id
		}
	}
	return ""
}

func notedTree(index *bufio.Reader, idSize int) string {
	take := func(n int) []byte {
		data, err := index.Peek(n)
		if _, _ = index.Discard(n); err != nil {
			return nil
		}
		return data
	}
	header := take(12)
	if header == nil || string(header[:7]) != "DIRC\x00\x00\x00" || header[7] < 2 || header[7] > 4 {
		return ""
	}
	version, entries := header[7], binary.BigEndian.Uint32(header[8:])
	nameSize := 0
	for range entries {
		size := 40 + idSize + 2 // the file's status, its id, and flags
		fixed := take(size)
		if fixed == nil {
			return ""
		}
		flags := int(binary.BigEndian.Uint16(fixed[size-2:]))
		if extended := flags&0x4000 != 0; extended {
			size += len(take(2))
		}
		dropped := nameSize
		if version == 4 { // A name is the one before, less so many bytes, and then a new end.
			dropped = -1
			for more := true; more; {
				digit, _ := index.ReadByte()
				dropped, more = (dropped+1)<<7|int(digit&0x7f), digit&0x80 != 0
			}
		}
		end, err := index.ReadSlice(0)
		if nameSize += len(end) - 1 - dropped; err != nil || min(nameSize, 0xfff) != flags&0xfff {
			return ""
		}
		if version < 4 {
			take(-(size + len(end)) & 7)
		}
	}
	extension := take(8)
	if bytes.HasPrefix(extension, []byte("IEOT")) { // a table of offsets, for reading in parallel
		_, _ = index.Discard(int(binary.BigEndian.Uint32(extension[4:])))
		extension = take(8)
	}
	if !bytes.HasPrefix(extension, []byte("TREE")) { // A split index has its link here.
		return ""
	}
	// The root comes first: no name, how many entries it covers or -1, and its id.
	root, err := index.ReadString('\n')
	if err != nil || !strings.HasPrefix(root, "\x00"+strconv.FormatUint(uint64(entries), 10)+" ") {
		return ""
	}
	return hex.EncodeToString(take(idSize))
}
