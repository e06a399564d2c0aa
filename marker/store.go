package marker

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"path/filepath"
	"sync"
	"time"

	"github.com/spf13/afero"
)

// format is the version of every file in the store.
const format = 1

// The store's directories. Markers are for this machine alone; results are
// keyed by content, so a CI cache may carry them to another.
const (
	markersDir = "markers"
	// ResultsDir holds all that is not a marker.
	ResultsDir = "results"
)

// A Store is the markers and results of one repository.
type Store struct {
	// Now is the clock.
	Now func() time.Time
	// ReadOnly makes every change a no-op, for commands that only look.
	ReadOnly bool

	fs  afero.Fs
	dir string

	mu      sync.Mutex
	failure error
}

// NewStore returns the store in dir. Nothing is created until it is written.
func NewStore(fsys afero.Fs, dir string) *Store { return &Store{Now: time.Now, fs: fsys, dir: dir} }

// Dir is where the store keeps its files, beside others of Treemark's.
func (s *Store) Dir() string { return s.dir }

// Err returns the first change that could not be written. Such a failure
// costs only speed, so the methods that write do not return it.
func (s *Store) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failure
}

func (s *Store) note(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure == nil {
		s.failure = err
	}
}

// header is a file's first line. Its checksum covers the name as well, so that
// a misfiled record is as much a miss as a damaged one.
func header(name string, body []byte) []byte {
	sum := crc32.Update(crc32.ChecksumIEEE([]byte(name)), crc32.IEEETable, body)
	return fmt.Appendf(nil, "treemark format %d checksum %08x", format, sum)
}

func (s *Store) path(name string) string { return filepath.Join(s.dir, filepath.FromSlash(name)) }

// read returns the body of a sound file, and notes that the file is in use.
func (s *Store) read(name string) ([]byte, bool) {
	file, err := s.fs.Open(s.path(name))
	if err != nil {
		return nil, false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, false
	}
	content := make([]byte, info.Size())
	if _, err := io.ReadFull(file, content); err != nil {
		return nil, false
	}
	first, body, _ := bytes.Cut(content, []byte("\n"))
	if !bytes.Equal(first, header(name, body)) {
		return nil, false
	}
	if now := s.Now(); !s.ReadOnly && now.Sub(info.ModTime()) > touchAfter {
		_ = s.fs.Chtimes(s.path(name), now, now)
	}
	return body, true
}

// write replaces a file by renaming, so that no reader sees half of it.
func (s *Store) write(name string, body []byte) {
	if s.ReadOnly {
		return
	}
	path := s.path(name)
	temp, err := afero.TempFile(s.fs, filepath.Dir(path), "tmp-")
	if errors.Is(err, fs.ErrNotExist) {
		if err = s.fs.MkdirAll(filepath.Dir(path), 0o777); err == nil {
			temp, err = afero.TempFile(s.fs, filepath.Dir(path), "tmp-")
		}
	}
	if err != nil {
		s.note(err)
		return
	}
	_, err = temp.Write(append(append(header(name, body), '\n'), body...))
	if err = errors.Join(err, temp.Close()); err == nil {
		err = s.fs.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = s.fs.Remove(temp.Name())
		s.note(err)
	}
}

func (s *Store) remove(name string) {
	if s.ReadOnly {
		return
	}
	if err := s.fs.RemoveAll(s.path(name)); err != nil {
		s.note(err)
	}
}

func readJSON[T any](s *Store, name string) (value T, ok bool) {
	body, ok := s.read(name)
	if !ok || json.Unmarshal(body, &value) != nil {
		var zero T
		return zero, false
	}
	return value, true
}

func writeJSON[T any](s *Store, name string, value T) {
	body, err := json.MarshalIndent(value, "", " ")
	if err != nil {
		s.note(err)
		return
	}
	s.write(name, append(body, '\n'))
}

// keyed spreads files over 256 directories, which keeps each one quick.
func keyed(key, suffix string) string { return ResultsDir + "/" + key[:2] + "/" + key + suffix }

// Memo returns what [Store.SetMemo] stored under a key.
func (s *Store) Memo(key string) ([]byte, bool) { return s.read(keyed(key, ".memo")) }

// SetMemo stores something that is costly to work out, under a hash of its inputs.
func (s *Store) SetMemo(key string, value []byte) { s.write(keyed(key, ".memo"), value) }
