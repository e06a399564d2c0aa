package store

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/treemark/treemark/internal/cache"
)

// A Last is how a unit last ended. It gives the order and the reasons of the next run.
type Last struct {
	// PassedKey is the key of its last pass, or "".
	PassedKey string
	// Failed means that it has failed since.
	Failed bool
	// Seconds is how long its last pass took, if its check knows.
	Seconds float64
}

// writerEntry is in a check's history if its last run wrote in the snapshot. No unit has this name.
const writerEntry = "/writer"

func (s *Store) historyTable(check string) *cache.Table { return s.table("history of " + check) }

// Last returns how one of a check's units last ended.
func (s *Store) Last(check, unit string) (last Last) {
	text, _ := s.historyTable(check).Get(unit)
	if fields := strings.Split(text, " "); len(fields) == 3 {
		last.PassedKey = fields[0]
		last.Failed = fields[1] == "true"
		last.Seconds, _ = strconv.ParseFloat(fields[2], 64)
	}
	return last
}

// SetLast notes how one of a check's units ended.
func (s *Store) SetLast(check, unit string, last Last) {
	s.historyTable(check).Set(unit, fmt.Sprintf("%s %t %.3f", last.PassedKey, last.Failed, last.Seconds))
}

// IsWriter reports whether a check wrote in the snapshot when it last ran.
func (s *Store) IsWriter(check string) bool {
	_, wrote := s.historyTable(check).Get(writerEntry)
	return wrote
}

// SetWriter notes whether a check wrote in the snapshot.
func (s *Store) SetWriter(check string, wrote bool) {
	if wrote {
		s.historyTable(check).Set(writerEntry, "")
	} else {
		s.historyTable(check).Delete(writerEntry)
	}
}
