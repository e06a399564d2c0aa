package githooks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/report/exit"
	"github.com/treemark/treemark/internal/setup/shims"
)

// runChained calls the earlier hook as git would have.
func (h *hook) runChained(ctx context.Context, stdin io.Reader) error {
	shim := os.Getenv("TREEMARK_SHIM")
	if shim == "" || !shims.Runnable(shim+shims.ChainedSuffix) {
		return nil
	}
	args := slices.Concat(chainedCommand(shim), h.Args)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env = append(os.Environ(), "TREEMARK_SHIM=")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, h.Output, h.Output
	err := cmd.Run()
	if _, failed := errors.AsType[*exec.ExitError](err); failed && ctx.Err() == nil {
		return exit.Refusal(fmt.Sprintf("the hook %s failed (%v): correct what it reports, then try again", shim+shims.ChainedSuffix, err))
	}
	return errors.Join(ctx.Err(), err)
}

// chainedCommand starts the chained hook. Some hooks, such as Husky's, find their work
// by their own name, and would quietly do nothing under the new one.
func chainedCommand(shim string) []string {
	chained := shim + shims.ChainedSuffix
	if !strings.ContainsAny(chained, `/\`) {
		chained = "./" + chained
	}
	text, _ := os.ReadFile(chained)
	first, _, _ := strings.Cut(string(text), "\n")
	interpreter, isScript := strings.CutPrefix(first, "#!")
	words := strings.Fields(interpreter)
	if !isScript {
		words = []string{"sh"} // Git too gives a text file without #! to sh.
	}
	isShell := !strings.Contains(string(text), "\x00") && slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"sh", "bash", "dash"}, path.Base(word))
	})
	link, _ := os.Readlink(chained)
	// A script that asks where it really is must be started by its real path.
	locatesItself := strings.Contains(string(text), "BASH_SOURCE") || link != "" && (strings.Contains(string(text), "readlink") || strings.Contains(string(text), "realpath"))
	switch {
	case runtime.GOOS == "windows":
		return []string{"sh", "-c", `exec "$0" "$@"`, chained}
	case isShell && !locatesItself:
		return append(slices.DeleteFunc(words, func(word string) bool { return word == "-" || word == "--" || word == "-S" }), "-c", `. "$0`+shims.ChainedSuffix+`"`, strings.TrimSuffix(chained, shims.ChainedSuffix))
	default:
		return []string{chained}
	}
}
