package action

import (
	"context"
	"fmt"

	"github.com/treemark/treemark/githooks"
)

// Install is `install`.
func Install(ctx context.Context, console Console, options githooks.InstallOptions) error {
	installed, err := githooks.Install(ctx, console.Engine.Dir, options)
	if err != nil {
		return err
	}
	if installed.Changed {
		fmt.Fprintln(console.Stdout, "Installed the hooks in", installed.Dir)
	} else {
		fmt.Fprintln(console.Stdout, "The hooks are already installed in", installed.Dir)
	}
	PrintNotes(console.Stdout, installed.Notes)
	return nil
}
