// Package cache keeps files that are safe to lose, in a repository's state
// directory. Any number of local processes may share it. Whatever is missing,
// damaged or of another [Version] reads as a miss.
package cache

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/spf13/afero"
)

// Version salts every file. It must grow whenever a file's format changes, a
// built-in check could judge a tree differently, or a key gains an input.
const Version = "7"

// The cache's directories.
const (
	// Markers holds the markers, which are for this machine alone.
	Markers = "markers"
	// Local holds what else must not leave this machine.
	Local = "local"
	// Results holds what is keyed by content. A CI cache may carry it to another machine.
	Results = "results"
)

// A Cache is the stored markers and results of one repository.
type Cache struct {
	// Now is the clock.
	Now func() time.Time

	fs       afero.Fs
	dir      string
	readOnly bool
	failure  atomic.Pointer[error]
}

// New returns the cache in dir. Nothing is created until it is written.
func New(fsys afero.Fs, dir string) *Cache { return &Cache{Now: time.Now, fs: fsys, dir: dir} }

// InMemory returns an empty cache that lasts as long as the process.
func InMemory() *Cache { return New(afero.NewMemMapFs(), "") }

// ReadOnly returns a view in which every change is a no-op, for commands that only look.
func (c *Cache) ReadOnly() *Cache { return &Cache{Now: c.Now, fs: c.fs, dir: c.dir, readOnly: true} }

// Dir is where the cache keeps its files, beside others of Treemark's.
func (c *Cache) Dir() string { return c.dir }

// TakeErr returns the first change since the last call that could not be
// written. Such a failure costs only speed, so the methods that write do not return it.
func (c *Cache) TakeErr() error {
	if err := c.failure.Swap(nil); err != nil {
		return *err
	}
	return nil
}

func (c *Cache) note(err error) {
	if err != nil {
		c.failure.CompareAndSwap(nil, &err)
	}
}

// header is a file's first line. Its checksum covers the name as well, so that
// a misfiled record is as much a miss as a damaged one.
func header(name string, body []byte) []byte {
	sum := crc32.Update(crc32.ChecksumIEEE([]byte(name)), crc32.IEEETable, body)
	return fmt.Appendf(nil, "treemark version %s checksum %08x", Version, sum)
}

func (c *Cache) path(name string) string { return filepath.Join(c.dir, filepath.FromSlash(name)) }

// Read returns the body of a sound file, and notes that the file is in use.
func (c *Cache) Read(name string) ([]byte, bool) {
	file, err := c.fs.Open(c.path(name))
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
	if now := c.Now(); !c.readOnly && now.Sub(info.ModTime()) > touchAfter {
		_ = c.fs.Chtimes(c.path(name), now, now)
	}
	return body, true
}

// Write replaces a file by renaming, so that no reader sees half of it.
func (c *Cache) Write(name string, body []byte) {
	if c.readOnly {
		return
	}
	path := c.path(name)
	temp, err := afero.TempFile(c.fs, filepath.Dir(path), "tmp-")
	if errors.Is(err, fs.ErrNotExist) {
		if err = c.fs.MkdirAll(filepath.Dir(path), 0o777); err == nil {
			temp, err = afero.TempFile(c.fs, filepath.Dir(path), "tmp-")
		}
	}
	if err != nil {
		c.note(err)
		return
	}
	_, err = temp.Write(slices.Concat(header(name, body), []byte("\n"), body))
	if err = errors.Join(err, temp.Close()); err == nil {
		err = c.fs.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = c.fs.Remove(temp.Name())
		c.note(err)
	}
}

// Remove removes a file, or a directory with all that is in it.
func (c *Cache) Remove(name string) {
	if !c.readOnly {
		c.note(c.fs.RemoveAll(c.path(name)))
	}
}

// List returns the names of the files in a directory.
func (c *Cache) List(dir string) (names []string) {
	files, _ := afero.ReadDir(c.fs, c.path(dir))
	for _, file := range files {
		names = append(names, dir+"/"+file.Name())
	}
	return names
}

// hashed returns the name of a file under dir, spread over 256 directories.
func hashed(dir, key string) string {
	sum := sha256.Sum256([]byte(key))
	name := hex.EncodeToString(sum[:16])
	return dir + "/" + name[:2] + "/" + name
}

// Memo returns what [Cache.SetMemo] stored under a key.
func (c *Cache) Memo(key string) ([]byte, bool) { return c.Read(hashed(Results, key)) }

// SetMemo stores something that is costly to work out, under a key that covers its inputs.
func (c *Cache) SetMemo(key string, value []byte) { c.Write(hashed(Results, key), value) }
