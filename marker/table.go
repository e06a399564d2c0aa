package marker

import (
	"strings"
	"sync"
)

// A Table is many small entries in one file, for things too numerous to get a
// file each. Keys and values hold no NUL. When two processes save one table,
// the additions of one may be lost, so it must hold only what is safe to lose.
type Table struct {
	store *Store
	name  string

	mu      sync.Mutex
	entries map[string]tableEntry
	order   []string // keys, the most recently used first
	changed bool
}

type tableEntry struct {
	value string
	used  bool
}

// tableSlack is how many entries a table keeps beyond those in use: what other
// branches and worktrees need.
const tableSlack = 5000

// Table loads the table with the given name.
func (s *Store) Table(name string) *Table {
	t := &Table{store: s, name: keyed(Hash(name), ".table")}
	body, _ := s.read(t.name)
	fields := strings.Split(string(body), "\x00")
	t.entries = make(map[string]tableEntry, len(fields)/2)
	for ; len(fields) >= 2; fields = fields[2:] {
		t.entries[fields[0]] = tableEntry{value: fields[1]}
		t.order = append(t.order, fields[0])
	}
	return t
}

// Get returns the value of a key.
func (t *Table) Get(key string) (string, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	entry, ok := t.entries[key]
	if ok && !entry.used {
		t.entries[key] = tableEntry{entry.value, true}
	}
	return entry.value, ok
}

// Set gives a key a value.
func (t *Table) Set(key, value string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	old, ok := t.entries[key]
	t.changed = t.changed || !ok || old.value != value
	t.entries[key] = tableEntry{value, true}
}

// Delete removes a key.
func (t *Table) Delete(key string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, ok := t.entries[key]
	t.changed = t.changed || ok
	delete(t.entries, key)
}

// Save writes the table if it has changed.
func (t *Table) Save() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.changed {
		return
	}
	var body []byte
	add := func(key string, entry tableEntry) {
		body = append(append(append(append(body, key...), 0), entry.value...), 0)
	}
	for key, entry := range t.entries {
		if entry.used {
			add(key, entry)
		}
	}
	spare := tableSlack
	for _, key := range t.order {
		if entry, ok := t.entries[key]; ok && !entry.used && spare > 0 {
			add(key, entry)
			spare--
		}
	}
	t.store.write(t.name, body)
	t.changed = false
}
