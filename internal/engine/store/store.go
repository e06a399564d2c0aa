// Package store keeps the passes of units, the manifests behind their keys, and
// how each unit last ended.
//
// Each check has one table from a unit's key to its passes. An entry holds only
// the time and the name of a record, and the record holds what the pass used.
// Units that ran together share one record, so a file costs a line of the table.
package store

import (
	"encoding/json"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/treemark/treemark/internal/cache"
	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// maxPasses bounds the passes under one key: enough for a few branches that
// differ only in what the unit reads as it runs.
const maxPasses = 8

// A Store is one run's view of the stored passes. It is safe for concurrent use.
type Store struct {
	cache   *cache.Cache
	tables  sys.OncePerKey[string, *cache.Table]
	records sys.OncePerKey[string, *marker.Pass]
	written sync.Map // the names of the records and manifests that are known to be stored
}

// New returns the store in a cache.
func New(c *cache.Cache) *Store { return &Store{cache: c} }

func (s *Store) table(name string) *cache.Table {
	table, _ := s.tables.Get(name, func() (*cache.Table, error) { return s.cache.Table(name), nil })
	return table
}

func (s *Store) passTable(check string) *cache.Table { return s.table("passes of " + check) }

// A Pass is a stored pass. Passes with the same Record differ only in their time.
type Pass struct {
	marker.Pass
	Record string
}

// Passes returns the passes under one of a check's keys, newest first. Each is read when it is reached.
func (s *Store) Passes(check, key string) iter.Seq[Pass] {
	return func(yield func(Pass) bool) {
		entries, _ := s.passTable(check).Get(key)
		for entry := range strings.FieldsSeq(entries) {
			when, record, _ := strings.Cut(entry, ":")
			seconds, _ := strconv.ParseInt(when, 10, 64)
			found := s.readRecord(record)
			if found == nil {
				continue
			}
			pass := Pass{*found, record}
			pass.Time = time.Unix(seconds, 0)
			if !yield(pass) {
				return
			}
		}
	}
}

// readRecord returns nil if the record is lost. The empty name is a pass that used nothing more.
func (s *Store) readRecord(name string) *marker.Pass {
	pass, _ := s.records.Get(name, func() (*marker.Pass, error) {
		var pass marker.Pass
		if name == "" {
			return &pass, nil
		}
		if text, ok := s.cache.Memo("pass " + name); ok && json.Unmarshal(text, &pass) == nil {
			return &pass, nil
		}
		return nil, nil
	})
	return pass
}

// Add stores a pass under some of a check's keys. Call [Store.Save] afterwards.
func (s *Store) Add(check string, pass marker.Pass, keys ...string) {
	text, err := json.Marshal(pass)
	if err != nil {
		return
	}
	var record string
	if string(text) != "{}" {
		record = marker.Hash(text)
		if _, done := s.written.LoadOrStore(record, true); !done {
			s.cache.SetMemo("pass "+record, text)
		}
	}
	table := s.passTable(check)
	newest := strconv.FormatInt(pass.Time.Unix(), 10) + ":" + record
	for _, key := range keys {
		old, _ := table.Get(key)
		sameRecord := func(entry string) bool { return strings.HasSuffix(entry, ":"+record) }
		others := slices.DeleteFunc(strings.Fields(old), sameRecord)
		entries := append([]string{newest}, others[:min(len(others), maxPasses-1)]...)
		table.Set(key, strings.Join(entries, " "))
	}
}

// Remove removes all the passes under one of a check's keys.
func (s *Store) Remove(check, key string) { s.passTable(check).Delete(key) }

// Save writes the changes to a check's passes and history.
func (s *Store) Save(check string) {
	s.passTable(check).Save()
	s.historyTable(check).Save()
}

// Manifest returns the manifest behind a key, if it was kept.
func (s *Store) Manifest(key string) (manifest marker.Manifest, found bool) {
	text, found := s.cache.Memo("manifest " + key)
	if !found || json.Unmarshal(text, &manifest) != nil {
		return nil, false
	}
	return manifest, true
}

// KeepManifest keeps a manifest, so that a later miss can be explained. It
// reports whether the manifest is new.
func (s *Store) KeepManifest(key string, manifest marker.Manifest) bool {
	if _, done := s.written.LoadOrStore(key, true); done {
		return false
	}
	if _, found := s.cache.Memo("manifest " + key); found {
		return false
	}
	text, err := json.Marshal(manifest)
	if err == nil {
		s.cache.SetMemo("manifest "+key, text)
	}
	return true
}
