// Package targets gives a repository Treemark's Mage targets:
//
//	import (
//		//mage:import
//		_ "github.com/treemark/treemark/magefiles/targets"
//	)
//
// Every exported function here is a target, and runs the command of its name.
// Flags are written -name or -name=value.
package targets

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/treemark/treemark/internal/cli"
	"github.com/treemark/treemark/internal/sys"
)

// Verify runs the static checks.
func Verify(ctx context.Context, staged, force, plan, json *bool, commit, only *string) error {
	return run(ctx, tier("verify", staged, force, plan, json, commit, only))
}

// CI runs every check, tests included.
func CI(ctx context.Context, staged, force, plan, json *bool, commit, only *string) error {
	return run(ctx, tier("ci", staged, force, plan, json, commit, only))
}

// Fix applies the formatters and each check's fix to the working tree.
func Fix(ctx context.Context) error { return run(ctx, line{"fix"}) }

// Classify says whether the change since the default branch is code or docs.
func Classify(ctx context.Context, base, head *string, explain, json *bool) error {
	return run(ctx, line{"classify"}.value("base", base).value("head", head).flag("explain", explain).flag("json", json))
}

// Status says which tiers the working tree, the index and HEAD have passed.
func Status(ctx context.Context) error { return run(ctx, line{"status"}) }

// Install builds the treemark that go.mod names, and installs git hooks that call it.
func Install(ctx context.Context, hooksPath *string) error {
	dir, err := sys.TempDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "treemark.exe")
	for _, args := range []line{
		{"go", "build", "-o", binary, "github.com/treemark/treemark/cmd/treemark"},
		line{binary, "install"}.value("hooks-path", hooksPath),
	} {
		cmd := exec.CommandContext(ctx, args[0], args[1:]...)
		// Without cgo the binary is static, and starts sooner in every hook.
		cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stdout, os.Stderr
		if err := cmd.Run(); err != nil {
			return err
		}
	}
	return nil
}

// A line is the arguments of a treemark command.
type line []string

func tier(name string, staged, force, plan, json *bool, commit, only *string) line {
	return line{name}.flag("staged", staged).flag("force", force).flag("plan", plan).flag("json", json).value("commit", commit).value("only", only)
}

func (l line) flag(name string, on *bool) line {
	if on != nil && *on {
		return append(l, "--"+name)
	}
	return l
}

func (l line) value(name string, value *string) line {
	if value != nil {
		return append(l, "--"+name+"="+*value)
	}
	return l
}

func run(ctx context.Context, args line) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// Mage dies of SIGTERM without passing it on, so watch for its death.
	go func(mage int) {
		for ctx.Err() == nil && os.Getppid() == mage {
			time.Sleep(50 * time.Millisecond)
		}
		cancel()
	}(os.Getppid())
	if code := cli.Main(ctx, args, os.Stdin, os.Stdout, os.Stderr); code != 0 {
		// Returning an error would have Mage print it after the fixing command.
		os.Exit(code) //nolint:gocritic // Nothing is left to clean up.
	}
	return nil
}
