package targets

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/treemark/treemark/githooks"
	"github.com/treemark/treemark/internal/cli/action"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/setup/pin"
	"github.com/treemark/treemark/internal/sys"
)

// Install builds the pinned treemark, and installs git hooks that call it.
func Install(ctx context.Context, hooksPath *string) error {
	return runAction(ctx, func(ctx context.Context, console action.Console) error {
		root := console.Engine.Repo.Root
		pinned, err := pin.Find(root)
		if err != nil {
			return err
		}
		dir, err := sys.TempDir()
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		binary := filepath.Join(dir, "treemark.exe")
		build := exec.CommandContext(ctx, "go", "build", "-o", binary, config.CommandPath)
		if pinned.Dir != "" {
			build.Dir = filepath.Join(root, pinned.Dir)
		}
		// Without cgo the binary is static, and starts sooner in every hook.
		build.Env = append(build.Environ(), "CGO_ENABLED=0")
		build.Stderr = console.Stderr
		if err := build.Run(); err != nil {
			return fmt.Errorf("building treemark: %w", err)
		}
		return action.Install(ctx, console, githooks.InstallOptions{HooksPath: value(hooksPath), Binary: binary})
	})
}
