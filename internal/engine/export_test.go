package engine

import "testing"

// RememberEveryBinary has quick tests treated as slow ones are, until t ends.
func RememberEveryBinary(t *testing.T) {
	usual := slowTest
	slowTest = 0
	t.Cleanup(func() { slowTest = usual })
}
