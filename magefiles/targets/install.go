package targets

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/treemark/treemark/githooks"
	"github.com/treemark/treemark/internal/cli/action"
	"github.com/treemark/treemark/internal/sys"
)

// Install builds the treemark that go.mod names, and installs git hooks that call it.
func Install(ctx context.Context, hooksPath *string) error {
	return run(ctx, func(ctx context.Context, console action.Console) error {
		dir, err := sys.TempDir()
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		binary := filepath.Join(dir, "treemark.exe")
		build := exec.CommandContext(ctx, "go", "build", "-o", binary, "github.com/treemark/treemark/cmd/treemark")
		// Without cgo the binary is static, and starts sooner in every hook.
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		build.Stderr = console.Stderr
		if err := build.Run(); err != nil {
			return fmt.Errorf("building treemark: %w", err)
		}
		return action.Install(ctx, console, githooks.InstallOptions{HooksPath: value(hooksPath), Binary: binary})
	})
}
