// Package githooks is what the git hooks do, and installs them.
//
// A hook is a short shim that starts `treemark hook NAME`. When the tree has a
// marker, that costs a few milliseconds.
package githooks

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/afero"

	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/setup/pin"
	"github.com/treemark/treemark/internal/setup/scaffold"
	"github.com/treemark/treemark/internal/setup/shims"
)

// Names lists the hooks that are installed.
func Names() []string { return shims.Names() }

// A Call is one call of a hook by git.
type Call struct {
	// Dir is in the repository. The default is the current directory.
	Dir string
	// Name is one of [Names], and Args and Stdin are as git gave them.
	Name  string
	Args  []string
	Stdin io.Reader
	// Output takes what the hook prints. The default is to print nothing.
	Output io.Writer

	// ValidateConfig, if set, may refuse the text of a tree's treemark.toml.
	ValidateConfig func(text string) error
	// BeforePush, if set, may refuse a push before any check runs.
	BeforePush func(ctx context.Context, push Push, output io.Writer) error
	// AfterCommit, if set, runs after each commit.
	AfterCommit func(ctx context.Context, output io.Writer) error
}

// A Push is what one `git push` publishes.
type Push struct {
	// Remote is the remote's name, or its URL if it has none.
	Remote string
	// Updates leaves out deletions, and tags of anything but a commit.
	Updates []Update
}

// An Update is one ref that a push creates or moves.
type Update struct {
	// Ref is its full name on the remote.
	Ref string
	// Commit and Tree are the ids of what it will point to.
	Commit, Tree string
}

// Run does what a hook is for, and calls the hook that was there before it.
// Any error means that git must not go on.
func Run(ctx context.Context, call Call) error {
	e, err := engine.Open(ctx, call.Dir)
	if err != nil {
		return err
	}
	e.ValidateConfig = call.ValidateConfig
	call.Output = cmp.Or(call.Output, io.Discard)
	call.Stdin = cmp.Or[io.Reader](call.Stdin, strings.NewReader(""))
	// Of a commit's hooks, only the first speaks.
	if strings.HasPrefix(call.Name, "pre-") {
		if reminder := pin.Reminder(e.Repo.Root); reminder != "" {
			fmt.Fprintln(call.Output, "treemark:", reminder)
		}
	}
	return (&hook{Call: call, Engine: e}).run(ctx)
}

// InstallOptions adjusts [Install]. The zero value suits `treemark install` itself.
type InstallOptions struct {
	// HooksPath, if set, is a directory of the working tree that the shims go
	// into, and that git is then told to use.
	HooksPath string
	// Binary is the treemark that the shims call. The default is this program.
	Binary string
}

// An Installation is what [Install] did.
type Installation struct {
	// Dir holds the shims.
	Dir string
	// Changed means that the shims, or the program that they call, are not as before.
	Changed bool
	// Notes is what the user should know or do.
	Notes []string
}

// Install writes the shims for the repository that dir is in. A hook that is
// there is kept, and the shim calls it.
func Install(ctx context.Context, dir string, options InstallOptions) (Installation, error) {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return Installation{}, err
	}
	editor := scaffold.NewEditor(afero.NewOsFs(), repo.Root, false)
	oldBinary, _ := os.ReadFile(shims.Binary(repo))
	hooksDir, err := shims.Install(ctx, repo, editor, shims.Options(options))
	newBinary, _ := os.ReadFile(shims.Binary(repo))
	changed := len(editor.Changes) > 0 || !bytes.Equal(oldBinary, newBinary)
	return Installation{Dir: hooksDir, Changed: changed, Notes: editor.Notes}, err
}

// Uninstall removes the shims and puts back the hooks that were there. It
// returns how many it removed, and what it had to leave.
func Uninstall(ctx context.Context, dir string) (removed int, notes []string, err error) {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return 0, nil, err
	}
	return shims.Uninstall(ctx, repo)
}
