package engine

import (
	"fmt"
	"io"
	"strings"

	"github.com/treemark/treemark/internal/engine/runlog"
	"github.com/treemark/treemark/internal/plaintext"
)

// CopyLog writes all that a check printed when it last ran in this worktree. The
// snapshot's paths become the user's, and nothing in it can drive the terminal.
func (e *Engine) CopyLog(w io.Writer, check string) error {
	return runlog.Read(e.Repo.GitDir, check, func(line, snapshotDir string) {
		line = strings.ReplaceAll(line, snapshotDir, e.Repo.Root)
		if strings.Contains(line, "\x1b") {
			line = escapes().ReplaceAllString(line, "")
		}
		fmt.Fprintln(w, plaintext.StripControl(line))
	})
}
