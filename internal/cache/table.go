package cache

import (
	"bytes"
	"iter"
	"strings"
	"sync"
)

// A Table is many small entries in one file, for things too numerous to get a
// file each. Keys and values hold no NUL. Saving merges this process's changes
// into the file, so only two saves at the same instant can lose one's entries.
type Table struct {
	cache *Cache
	name  string

	mu      sync.Mutex
	entries map[string]*tableEntry
	used    int             // how many entries have been asked for
	changed map[string]bool // set or deleted since the last save
}

type tableEntry struct {
	value string
	used  bool
}

// tableSlack is how many entries a table keeps, at least, beyond those in use:
// what other branches and worktrees need.
const tableSlack = 10_000

// Table loads a table of [Results].
func (c *Cache) Table(name string) *Table { return c.loadTable(hashed(Results, "table "+name)) }

// LocalTable loads a table that stays on this machine.
func (c *Cache) LocalTable(name string) *Table { return c.loadTable(hashed(Local, "table "+name)) }

func (c *Cache) loadTable(name string) *Table {
	t := &Table{cache: c, name: name, changed: map[string]bool{}}
	body, _ := c.Read(name)
	all := make([]tableEntry, 0, bytes.Count(body, []byte{0})/2)
	t.entries = make(map[string]*tableEntry, cap(all))
	for key, value := range entriesIn(body) {
		all = append(all, tableEntry{value: value})
		t.entries[key] = &all[len(all)-1]
	}
	return t
}

// entriesIn returns the keys and values in a table's file, the most recently used first.
func entriesIn(body []byte) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		for rest := string(body); rest != ""; {
			var key, value string
			key, rest, _ = strings.Cut(rest, "\x00")
			value, rest, _ = strings.Cut(rest, "\x00")
			if !yield(key, value) {
				return
			}
		}
	}
}

func (t *Table) use(entry *tableEntry) {
	if !entry.used {
		entry.used = true
		t.used++
	}
}

// Get returns the value of a key.
func (t *Table) Get(key string) (string, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	entry := t.entries[key]
	if entry == nil {
		return "", false
	}
	t.use(entry)
	return entry.value, true
}

// Set gives a key a value.
func (t *Table) Set(key, value string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if old := t.entries[key]; old == nil || old.value != value {
		t.changed[key] = true
		t.entries[key] = &tableEntry{value: value}
	}
	t.use(t.entries[key])
}

// Delete removes a key.
func (t *Table) Delete(key string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, ok := t.entries[key]; ok {
		t.changed[key] = true
	}
	delete(t.entries, key)
}

// Save writes the table if it has changed.
func (t *Table) Save() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.changed) == 0 {
		return
	}
	stored, _ := t.cache.Read(t.name)
	recent := make([]byte, 0, len(stored)+1024)
	var older []byte
	for key := range t.changed {
		if entry := t.entries[key]; entry != nil {
			recent = appendEntry(recent, key, entry.value)
		}
	}
	spare := max(tableSlack, 2*t.used)
	for key, value := range entriesIn(stored) {
		switch entry := t.entries[key]; {
		case t.changed[key]:
		case entry != nil && entry.used:
			recent = appendEntry(recent, key, value)
		case spare > 0:
			older = appendEntry(older, key, value)
			spare--
		}
	}
	t.cache.Write(t.name, append(recent, older...))
	clear(t.changed)
}

func appendEntry(body []byte, key, value string) []byte {
	body = append(append(body, key...), 0)
	return append(append(body, value...), 0)
}
