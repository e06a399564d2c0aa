package action

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/treemark/treemark/internal/engine/runlog"
)

// A Log is `log`.
type Log struct {
	// Checks names those whose last output to print. The default is all that ran in the last run.
	Checks []string
}

// Run prints the output. Of several checks, each has a heading.
func (l Log) Run(_ context.Context, console Console) error {
	e := console.Engine
	lastRun := runlog.LastRun(e.Repo.GitDir)
	if len(lastRun) == 0 {
		return errors.New("no check has run in this worktree, so there is no log: run `treemark ci --force`")
	}
	names := l.Checks
	if len(names) == 0 {
		names = lastRun
	}
	out := bufio.NewWriter(console.Stdout)
	for _, name := range names {
		if len(l.Checks) != 1 {
			fmt.Fprintf(out, "==> %s <==\n", name)
		}
		err := e.CopyLog(out, name)
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("there is no log of %q in this worktree: the last run has one of %s",
				name, strings.Join(lastRun, ", "))
		}
		if err != nil {
			return err
		}
	}
	return out.Flush()
}
