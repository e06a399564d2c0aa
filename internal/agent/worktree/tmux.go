package worktree

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/treemark/treemark/internal/sys"
)

// CloseSession ends the tmux session of the worktree that was at path: one that
// has its name and was started in it. That may be the session of this process.
func CloseSession(ctx context.Context, path string) {
	name, err := Sanitise(filepath.Base(path))
	if err != nil {
		return
	}
	// Without "=", tmux would also take a session whose name only starts so.
	target := "=" + name
	out, err := exec.CommandContext(ctx, "tmux", "display-message", "-p", "-t", target+":", "#{session_path}").Output()
	if err != nil {
		return
	}
	if started := strings.TrimSuffix(string(out), "\n"); filepath.IsAbs(started) && sys.Within(path, started) {
		_ = exec.CommandContext(ctx, "tmux", "kill-session", "-t", target).Run()
	}
}
