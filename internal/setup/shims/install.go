package shims

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/report/exit"
	"github.com/treemark/treemark/internal/setup/pin"
	"github.com/treemark/treemark/internal/setup/scaffold"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/internal/sys"
)

// previousSetting holds core.hooksPath as it was before --hooks-path, "" if unset.
const previousSetting = "treemark.previoushookspath"

// Dir returns the directory whose hooks git runs in this worktree.
func Dir(ctx context.Context, repo *git.Repo) (string, error) {
	dir, err := repo.Line(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
	return filepath.FromSlash(dir), err
}

// Options adjusts [Install].
type Options struct {
	// HooksPath, if set, is where the shims go, and what git is then told to use.
	HooksPath string
	// Binary is the treemark that the shims call. The default is this program.
	Binary string
}

// Install writes the shims into the directory that git uses for hooks. It returns the
// directory. Any hook that is there is kept, and the shim calls it.
func Install(ctx context.Context, repo *git.Repo, editor *scaffold.Editor, options Options) (string, error) {
	hooksPath := options.HooksPath
	current, err := Dir(ctx, repo)
	if err != nil {
		return "", err
	}
	dir := current
	if hooksPath != "" {
		if !filepath.IsLocal(hooksPath) {
			return "", fmt.Errorf("--hooks-path %s must be relative to the repository's root, and inside it: try .githooks",
				shell.Quote(hooksPath))
		}
		dir = filepath.Join(repo.Root, hooksPath)
		if silenced := foreignHooks(current); dir != current && len(silenced) > 0 {
			return "", exit.Refusal(fmt.Sprintf("setting core.hooksPath would silence %s in %s. "+
				"Move them to %s first, or keep them where they are with:\n  treemark install",
				strings.Join(silenced, ", "), current, hooksPath))
		}
	}
	if err := requireInside(ctx, repo, dir); err != nil {
		return "", err
	}
	if err := requireLasting(ctx, repo, dir, hooksPath); err != nil {
		return "", err
	}
	for _, name := range Names() {
		if err := checkRoom(filepath.Join(dir, name)); err != nil {
			return "", err
		}
	}
	if !editor.DryRun {
		if err := placeBinary(ctx, repo, options.Binary); err != nil {
			return "", err
		}
	}
	for _, name := range Names() {
		if err := installShim(editor, filepath.Join(dir, name)); err != nil {
			return "", err
		}
	}
	if err := fenceLefthook(editor, dir); err != nil {
		return "", err
	}
	if sys.Within(repo.Root, dir) && !sys.Within(repo.CommonDir, dir) && len(editor.Changes) > 0 {
		setting, _ := repo.Line(ctx, "config", "--type=path", "core.hooksPath")
		if hooksPath != "" || !filepath.IsAbs(setting) {
			editor.Notes = append(editor.Notes,
				"core.hooksPath is relative, so only a worktree that has "+filepath.Base(dir)+" runs these hooks: commit it")
		}
	}
	if reminder := pin.Reminder(repo.Root); reminder != "" && options.Binary == "" {
		editor.Notes = append(editor.Notes, reminder)
	}
	if dir == current || editor.DryRun {
		return dir, nil
	}
	return dir, setHooksPath(ctx, repo, filepath.ToSlash(filepath.Clean(hooksPath)))
}

// requireInside refuses a hooks directory that other repositories may share.
func requireInside(ctx context.Context, repo *git.Repo, dir string) error {
	inside, err := inRepository(ctx, repo, dir)
	if err != nil || inside {
		return err
	}
	origin, _ := repo.Line(ctx, "config", "--show-scope", "core.hooksPath")
	return exit.Refusal(fmt.Sprintf("git runs the hooks in %s (%s), outside this repository, "+
		"and Treemark writes only inside it. "+
		"Have those hooks call `treemark hook NAME \"$@\"`, or, if this repository can do without them, run:\n"+
		"  git config core.hooksPath %s && treemark install",
		dir, describeOrigin(origin), shell.Quote(filepath.Join(repo.CommonDir, "hooks-treemark"))))
}

func describeOrigin(origin string) string {
	if scope, _, ok := strings.Cut(origin, "\t"); ok {
		return "core.hooksPath, in the " + scope + " configuration"
	}
	return "through a symbolic link"
}

func setHooksPath(ctx context.Context, repo *git.Repo, hooksPath string) error {
	local, err := repo.Settings(ctx, "--local")
	if err != nil {
		return err
	}
	if !local.Has(previousSetting) {
		if _, err := repo.Output(ctx, "config", "--local", "--", previousSetting, local.Get("core.hookspath")); err != nil {
			return err
		}
	}
	_, err = repo.Output(ctx, "config", "--local", "--", "core.hooksPath", hooksPath)
	return err
}

// IsShim reports whether the file at path is one of Treemark's shims, and
// whether it is as Treemark wrote it.
func IsShim(path string) (ours, unedited bool) {
	text, _ := os.ReadFile(path)
	return scaffold.Managed(string(text))
}

// foreignHooks lists the hooks in dir that run and are not ours.
func foreignHooks(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		isHook := !strings.Contains(strings.TrimSuffix(entry.Name(), ChainedSuffix), ".")
		if _, unedited := IsShim(path); isHook && !unedited && Runnable(path) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// checkRoom refuses when keeping a hook would overwrite one kept earlier.
func checkRoom(path string) error {
	if ours, _ := IsShim(path); ours || !sys.Exists(path) || !sys.Exists(path+ChainedSuffix) {
		return nil
	}
	now, _ := os.ReadFile(path)
	if kept, _ := os.ReadFile(path + ChainedSuffix); slices.Equal(now, kept) {
		return nil
	}
	return exit.Refusal(fmt.Sprintf("another program has replaced the shim %s, and %s holds an older hook. "+
		"Merge the two into one of them and delete the other, then run:\n  treemark install",
		path, filepath.Base(path)+ChainedSuffix))
}

func installShim(editor *scaffold.Editor, path string) error {
	text := shimFor(filepath.Base(path))
	if ours, _ := IsShim(path); !ours && sys.Exists(path) {
		editor.Notes = append(editor.Notes,
			fmt.Sprintf("the existing %s hook is kept as %[1]s%s, and still runs", filepath.Base(path), ChainedSuffix))
		if editor.DryRun {
			return nil
		}
		// The shim is ready before the hook moves, so that only an instant has neither.
		ready := path + ".treemark-ready"
		if err := editor.Write(ready, scaffold.Sealed(text), 0o755); err != nil {
			return err
		}
		if err := os.Rename(path, path+ChainedSuffix); err != nil {
			return err
		}
		editor.Changes = append(slices.DeleteFunc(editor.Changes, func(c scaffold.Change) bool { return c.Path == ready }),
			scaffold.Change{Path: path, After: scaffold.Sealed(text)})
		return os.Rename(ready, path)
	}
	current, err := editor.Manage(path, text, 0o755)
	if err == nil && !current {
		editor.Notes = append(editor.Notes, path+" has been edited, and is left as it is")
	}
	return err
}

// inRepository reports whether a path really is in the git directory or a worktree.
func inRepository(ctx context.Context, repo *git.Repo, path string) (bool, error) {
	if sys.Within(repo.CommonDir, path) || sys.Within(repo.Root, path) {
		return true, nil
	}
	worktrees, err := repo.AllWorktrees(ctx)
	return slices.ContainsFunc(worktrees, func(w git.Worktree) bool { return sys.Within(w.Path, path) }), err
}
