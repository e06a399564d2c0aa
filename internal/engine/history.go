package engine

import "github.com/treemark/treemark/internal/machine"

// Machine returns the machine as it is now, with the history of this tree. Each run takes its own.
func (t *Tree) Machine() *machine.Machine { return t.machine.For(t.ID, t.commit.ID) }
