package cache

import (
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
	entries map[string]string
	used    map[string]bool
	changed map[string]bool // set or deleted since the last save
}

// tableSlack is how many entries a table keeps, at least, beyond those in use:
// what other branches and worktrees need.
const tableSlack = 10_000

// Table loads a table of [Results].
func (c *Cache) Table(name string) *Table { return c.loadTable(hashed(Results, "table "+name)) }

// LocalTable loads a table that stays on this machine.
func (c *Cache) LocalTable(name string) *Table { return c.loadTable(hashed(Local, "table "+name)) }

func (c *Cache) loadTable(name string) *Table {
	t := &Table{cache: c, name: name, used: map[string]bool{}, changed: map[string]bool{}}
	fields := t.storedFields()
	t.entries = make(map[string]string, len(fields)/2)
	for ; len(fields) >= 2; fields = fields[2:] {
		t.entries[fields[0]] = fields[1]
	}
	return t
}

// storedFields returns the file's keys and values in turn, the most recently used first.
func (t *Table) storedFields() []string {
	body, _ := t.cache.Read(t.name)
	return strings.Split(string(body), "\x00")
}

// Get returns the value of a key.
func (t *Table) Get(key string) (string, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	value, ok := t.entries[key]
	if ok {
		t.used[key] = true
	}
	return value, ok
}

// Set gives a key a value.
func (t *Table) Set(key, value string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if old, ok := t.entries[key]; !ok || old != value {
		t.changed[key] = true
	}
	t.entries[key] = value
	t.used[key] = true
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
	var recent, older []byte
	for key := range t.changed {
		if value, ok := t.entries[key]; ok {
			recent = appendEntry(recent, key, value)
		}
	}
	spare := max(tableSlack, 2*len(t.used))
	for fields := t.storedFields(); len(fields) >= 2; fields = fields[2:] {
		switch key := fields[0]; {
		case t.changed[key]:
		case t.used[key]:
			recent = appendEntry(recent, key, fields[1])
		case spare > 0:
			older = appendEntry(older, key, fields[1])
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
