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
	cmd.Stdin = stdin
	cmd.Stdout = h.Output
	cmd.Stderr = h.Output
	err := cmd.Run()
	if _, failed := errors.AsType[*exec.ExitError](err); failed && ctx.Err() == nil {
		return exit.Refusal(fmt.Sprintf("the hook %s failed (%v): correct what it reports, then try again",
			shim+shims.ChainedSuffix, err))
	}
	return errors.Join(ctx.Err(), err)
}

// chainedCommand starts the chained hook. Some hooks, such as Husky's, find their work by their
// own name, and would quietly do nothing under the new one. So a shell script is read by a shell
// that has the old name as $0.
func chainedCommand(shim string) []string {
	if !strings.ContainsAny(shim, `/\`) {
		shim = "./" + shim
	}
	chained := shim + shims.ChainedSuffix
	content, _ := os.ReadFile(chained)
	script := string(content)
	if shell := shellOf(script); shell != nil && !locatesItself(chained, script) {
		return append(shell, "-c", `. "$0`+shims.ChainedSuffix+`"`, shim)
	}
	if runtime.GOOS == "windows" { // Only sh can start a file by its #! line there.
		return []string{"sh", "-c", `exec "$0" "$@"`, chained}
	}
	return []string{chained}
}

// shellOf returns the shell that a script is for, with its options, or nil if it is not for one.
func shellOf(script string) []string {
	if strings.Contains(script, "\x00") {
		return nil
	}
	first, _, _ := strings.Cut(script, "\n")
	interpreter, named := strings.CutPrefix(first, "#!")
	if !named {
		return []string{"sh"} // Git too gives a text file without #! to sh.
	}
	words := strings.Fields(interpreter)
	isShell := func(word string) bool { return slices.Contains([]string{"sh", "bash", "dash"}, path.Base(word)) }
	if !slices.ContainsFunc(words, isShell) {
		return nil
	}
	if runtime.GOOS == "windows" {
		words[0] = path.Base(words[0]) // Like git, look for it on PATH.
	}
	return slices.DeleteFunc(words, func(word string) bool { return word == "-" || word == "--" || word == "-S" })
}

// locatesItself reports whether a script asks where it really is, and so must be started by its real path.
func locatesItself(file, script string) bool {
	link, _ := os.Readlink(file)
	followsLinks := strings.Contains(script, "readlink") || strings.Contains(script, "realpath")
	return strings.Contains(script, "BASH_SOURCE") || link != "" && followsLinks
}
