package sys

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestBatches(t *testing.T) {
	args := slices.Repeat([]string{strings.Repeat("x", 91)}, 70_000)
	batches := Batches(args, nil)
	if !slices.Equal(slices.Concat(batches...), args) {
		t.Error("arguments were lost")
	}
	for _, batch := range batches {
		if len(batch)*100 > argumentRoom(nil) {
			t.Errorf("a batch has %d arguments", len(batch))
		}
	}
}

func TestLock(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	for range 2 {
		lock, err := TryLock(path)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := TryLock(path); !errors.Is(err, ErrLocked) {
			t.Errorf("a second lock gave %v", err)
		}
		lock.Unlock()
	}
}
