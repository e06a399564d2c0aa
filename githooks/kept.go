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

	"github.com/treemark/treemark/internal/engine"
)

// keptSuffix marks a hook that was there before the shim, and is called by it.
const keptSuffix = ".before-treemark"

// runKept calls the earlier hook as git would have.
func (h *Hook) runKept(ctx context.Context, stdin io.Reader) error {
	shim := os.Getenv("TREEMARK_SHIM")
	if shim == "" || !Runnable(shim+keptSuffix) {
		return nil
	}
	args := slices.Concat(keptCommand(shim), h.Args)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env = append(os.Environ(), "TREEMARK_SHIM=")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, h.Output, h.Output
	err := cmd.Run()
	if _, failed := errors.AsType[*exec.ExitError](err); failed && ctx.Err() == nil {
		return engine.Refusal(fmt.Sprintf("the hook %s failed (%v): correct what it reports, then try again", shim+keptSuffix, err))
	}
	return errors.Join(ctx.Err(), err)
}

// keptCommand starts the kept hook. Some hooks, such as Husky's, find their work
// by their own name, and would quietly do nothing under the new one.
func keptCommand(shim string) []string {
	kept := shim + keptSuffix
	if !strings.ContainsAny(kept, `/\`) {
		kept = "./" + kept
	}
	text, _ := os.ReadFile(kept)
	first, _, _ := strings.Cut(string(text), "\n")
	interpreter, isScript := strings.CutPrefix(first, "#!")
	words := strings.Fields(interpreter)
	if !isScript {
		words = []string{"sh"} // Git too gives a text file without #! to sh.
	}
	isShell := !strings.Contains(string(text), "\x00") && slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"sh", "bash", "dash"}, path.Base(word))
	})
	link, _ := os.Readlink(kept)
	// A script that asks where it really is must be started by its real path.
	locatesItself := strings.Contains(string(text), "BASH_SOURCE") || link != "" && (strings.Contains(string(text), "readlink") || strings.Contains(string(text), "realpath"))
	switch {
	case runtime.GOOS == "windows":
		return []string{"sh", "-c", `exec "$0" "$@"`, kept}
	case isShell && !locatesItself:
		return append(slices.DeleteFunc(words, func(word string) bool { return word == "-" || word == "--" || word == "-S" }), "-c", `. "$0`+keptSuffix+`"`, strings.TrimSuffix(kept, keptSuffix))
	default:
		return []string{kept}
	}
}

// Runnable reports whether git would run the file at path as a hook.
func Runnable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && (info.Mode()&0o111 != 0 || runtime.GOOS == "windows")
}
