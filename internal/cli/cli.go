// Package cli is the treemark command. Each command reads its flags, calls the
// package that does the work, and prints.
package cli

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/githooks"
	"github.com/treemark/treemark/internal/cli/action"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/report/exit"
	"github.com/treemark/treemark/internal/setup/adopt"
	"github.com/treemark/treemark/internal/setup/doctor"
	"github.com/treemark/treemark/internal/sys"
)

// A Layer is what an optional part of Treemark adds to the command. Any field may be nil.
type Layer struct {
	// Commands returns its commands.
	Commands func() []*cobra.Command
	// Direct runs a command line that cannot wait for the commands to be set up, and reports whether it did.
	Direct func(ctx context.Context, args []string, streams Streams) (handled bool, err error)
	// Hooks holds its additions to every git hook. Its ValidateConfig serves the commands too.
	Hooks githooks.Call
	// Init adds its flags to `treemark init`, and returns what gives the steps that those ask for.
	Init func(cmd *cobra.Command) (steps func() ([]adopt.Step, error))
	// Doctor returns its lines of `treemark doctor`.
	Doctor func(context.Context, *engine.Engine) []doctor.Finding
}

// Streams is a command's standard input and output.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// An app is the command with its layer.
type app struct{ layer Layer }

// Main runs the command line and returns the exit code.
func Main(ctx context.Context, args []string, streams Streams, layer Layer) int {
	ctx, stop := sys.WithInterrupts(ctx)
	defer stop()
	err := (&app{layer}).run(ctx, args, streams)
	if ctx.Err() != nil {
		fmt.Fprintln(streams.Stderr, "treemark: interrupted")
		return exit.Interrupted
	}
	return exit.Explain(err, streams.Stderr)
}

func (a *app) run(ctx context.Context, args []string, streams Streams) error {
	// The hooks run on every commit and take no flags. Setting up the other
	// commands would be a tenth of their time.
	if len(args) > 1 && args[0] == "hook" && slices.Contains(githooks.Names(), args[1]) {
		return a.runHook(ctx, args[1:], streams.Stdin, streams.Stderr)
	}
	if a.layer.Direct != nil {
		if handled, err := a.layer.Direct(ctx, args, streams); handled {
			return err
		}
	}
	root := a.rootCommand()
	root.SetArgs(append([]string{}, args...)) // Given nil, cobra reads os.Args.
	root.SetIn(streams.Stdin)
	root.SetOut(streams.Stdout)
	root.SetErr(streams.Stderr)
	return root.ExecuteContext(ctx)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "treemark",
		Short: "Run a repository's checks once per git tree, and remember the result",
		Example: `  treemark install   # add the git hooks
  treemark ci        # run every check; commit and push are then instant
  treemark test .    # run one package's tests
  treemark status    # what has passed`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w: see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(
		a.tierCommand(checks.Verify), a.tierCommand(checks.CI), a.testCommand(), a.watchCommand(), a.logCommand(),
		a.fixCommand(), a.statusCommand(), a.classifyCommand(),
		a.installCommand(), a.uninstallCommand(), a.hookCommand(), a.cleanCommand(), a.githubCommand(), a.serveCommand(),
		a.initCommand(), a.doctorCommand(), a.rulesCommand(), a.schemaCommand(),
	)
	if a.layer.Commands != nil {
		root.AddCommand(a.layer.Commands()...)
	}
	return root
}

// Group returns a command that only holds others. It refuses a misspelt one,
// for which cobra would print the help and exit with 0.
func Group(name, short string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs}
	group.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	group.AddCommand(commands...)
	return group
}

// open returns the engine for the repository where the user stands.
func (a *app) open(ctx context.Context) (*engine.Engine, error) {
	e, err := engine.Open(ctx, ".")
	if err == nil {
		e.ValidateConfig = a.layer.Hooks.ValidateConfig
	}
	return e, err
}

// A runE is what cobra calls to run a command.
type runE = func(cmd *cobra.Command, args []string) error

func (a *app) withEngine(run func(cmd *cobra.Command, e *engine.Engine, args []string) error) runE {
	return func(cmd *cobra.Command, args []string) error {
		e, err := a.open(cmd.Context())
		if err != nil {
			return err
		}
		return run(cmd, e, args)
	}
}

func (a *app) withConsole(run func(context.Context, action.Console) error) runE {
	return a.withConsoleAndArgs(func(ctx context.Context, console action.Console, _ []string) error {
		return run(ctx, console)
	})
}

func (a *app) withConsoleAndArgs(run func(context.Context, action.Console, []string) error) runE {
	return a.withEngine(func(cmd *cobra.Command, e *engine.Engine, args []string) error {
		return run(cmd.Context(), consoleOf(cmd, e), args)
	})
}

func consoleOf(cmd *cobra.Command, e *engine.Engine) action.Console {
	return action.Console{Engine: e, Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr()}
}
