// Package cli is the treemark command. Each command reads its flags, calls the
// package that does the work, and prints.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/treemark/treemark/githooks"
	"github.com/treemark/treemark/internal/agent"
	"github.com/treemark/treemark/internal/engine"
)

// The exit codes.
const (
	exitFailed      = 1 // a check failed, or a gate refused
	exitFault       = 2 // bad usage, bad configuration or a broken tool
	exitInterrupted = 130
)

// An exit is an error that has been reported already, and only sets the exit code.
type exit int

func (e exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// Main runs the command line and returns the exit code.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	ctx, stop := withInterrupts(ctx)
	defer stop()
	var err error
	switch {
	// The hooks run on every commit and every command of an agent's, and take no
	// flags. Setting up the other commands would be a tenth of their time.
	case len(args) > 1 && args[0] == "hook" && slices.Contains(githooks.Names(), args[1]):
		err = runHook(ctx, args[1:], stdin, stderr)
	case slices.Equal(args, []string{"agent", "hook"}):
		err = exitWith(agent.Hook(ctx, stdin, stdout, stderr))
	default:
		root := newRoot()
		root.SetArgs(append([]string{}, args...)) // Given nil, cobra reads os.Args.
		root.SetIn(stdin)
		root.SetOut(stdout)
		root.SetErr(stderr)
		err = root.ExecuteContext(ctx)
	}
	if ctx.Err() != nil {
		fmt.Fprintln(stderr, "treemark: interrupted")
		return exitInterrupted
	}
	return explain(err, stderr)
}

// explain prints each of the errors in err, and returns the gravest exit code.
func explain(err error, stderr io.Writer) (code int) {
	if err == nil {
		return 0
	}
	// A push joins the errors of its refs.
	if many, ok := err.(interface{ Unwrap() []error }); ok && errors.Join(many.Unwrap()...).Error() == err.Error() {
		for _, one := range many.Unwrap() {
			code = max(code, explain(one, stderr))
		}
		return code
	}
	if code, ok := errors.AsType[exit](err); ok {
		return int(code)
	}
	if failed, ok := errors.AsType[githooks.Failed](err); ok {
		return failed.Code
	}
	fmt.Fprintln(stderr, "treemark:", err)
	if _, refused := errors.AsType[engine.Refusal](err); refused {
		return exitFailed
	}
	return exitFault
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "treemark",
		Short: "Run a repository's checks once per git tree, and remember the result",
		Example: `  treemark install   # add the git hooks
  treemark ci        # run every check; commit and push are then instant
  treemark status    # what has passed`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w: see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(tierCommand("verify"), tierCommand("ci"), statusCommand(), classifyCommand(), fixCommand(),
		installCommand(), uninstallCommand(), hookCommand(), cleanCommand(), githubCommand(), serveCommand())
	root.AddCommand(adoptCommands()...)
	root.AddCommand(agentCommands()...)
	return root
}

// withEngine is a command's action that works on the repository where the user stands.
func withEngine(run func(cmd *cobra.Command, e *engine.Engine, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		e, err := engine.Open(cmd.Context(), ".")
		if err != nil {
			return err
		}
		return run(cmd, e, args)
	}
}

func printJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func printNotes(w io.Writer, notes []string) {
	for _, note := range notes {
		fmt.Fprintln(w, "note:", note)
	}
}
