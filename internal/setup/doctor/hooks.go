package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/afero"

	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/report/exit"
	"github.com/treemark/treemark/internal/setup/pin"
	"github.com/treemark/treemark/internal/setup/scaffold"
	"github.com/treemark/treemark/internal/setup/shims"
	"github.com/treemark/treemark/internal/shell"
)

func (x *examination) hooks(ctx context.Context) error {
	dir, err := shims.Dir(ctx, x.Repo)
	if err != nil {
		return err
	}
	where := "git runs those in " + plaintext.QuoteIfUnsafe(dir)
	if origin, _ := x.Repo.Line(ctx, "config", "--show-scope", "core.hooksPath"); origin != "" {
		where += ", by core.hooksPath in the " + strings.Fields(origin)[0] + " configuration"
	}
	x.ok("hooks", where)

	// A dry run of the installer tells which shims are old, and whether it could help.
	trial := scaffold.NewEditor(afero.NewOsFs(), x.Repo.Root, true)
	install := "treemark install"
	_, err = shims.Install(ctx, x.Repo, trial, shims.Options{})
	if _, refused := errors.AsType[exit.Refusal](err); refused {
		install = "treemark install, which will say what is in its way"
	}
	outdated := map[string]bool{}
	for _, change := range trial.Changes {
		outdated[filepath.Base(change.Path)] = true
	}
	for _, name := range shims.Names() {
		x.hook(filepath.Join(dir, name), outdated[name], install)
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name := entry.Name()
		if !strings.Contains(name, ".") && !slices.Contains(shims.Names(), name) && shims.Runnable(filepath.Join(dir, name)) {
			x.ok(plaintext.QuoteIfUnsafe(name), "another program's hook")
		}
	}
	return x.binary(ctx, dir)
}

func (x *examination) hook(path string, outdated bool, install string) {
	name := filepath.Base(path)
	text, err := os.ReadFile(path)
	ours, unedited := shims.IsShim(path)
	var also string
	if kept := path + shims.ChainedSuffix; ours && shims.Runnable(kept) {
		also = ", and " + filepath.Base(kept)
	}
	switch calls := callsTreemark(string(text), name); {
	case err != nil:
		x.problem(name, "not installed", install)
	case calls && !shims.Runnable(path):
		x.problem(name, "not executable, so git skips it", "chmod +x "+shell.Quote(path))
	case ours && strings.Contains(string(text), "\r\n"):
		x.problem(name, "it has CRLF line ends, which sh cannot run", "rm "+shell.Quote(path)+" && treemark install")
	case ours && !calls:
		x.problem(name, "edited, and no longer calls Treemark", "rm "+shell.Quote(path)+" && treemark install")
	case !calls:
		x.problem(name, "another program's hook, which does not call Treemark", install)
	case !unedited:
		x.ok(name, "your own script, which calls Treemark"+also)
	case outdated:
		x.problem(name, "written by another version of Treemark", install)
	default:
		x.ok(name, "runs Treemark"+also)
	}
}

func callsTreemark(script, hook string) bool {
	for line := range strings.Lines(script) {
		isComment := strings.HasPrefix(strings.TrimSpace(line), "#")
		if !isComment && strings.Contains(line, "treemark") && strings.Contains(line, " hook "+hook) {
			return true
		}
	}
	return false
}

// findBinary looks where the shims in dir do, in their order.
func (x *examination) findBinary(dir string) string {
	home, _ := os.UserHomeDir()
	elsewhere, _ := x.Machine().LookPath("treemark")
	for _, candidate := range []string{
		filepath.Join(dir, "..", "treemark", "bin", "treemark"), shims.Binary(x.Repo), "treemark", elsewhere,
		filepath.Join(cmp.Or(os.Getenv("GOPATH"), filepath.Join(home, "go")), "bin", "treemark"),
		filepath.Join(home, ".local", "bin", "treemark"),
	} {
		if found, err := exec.LookPath(candidate); err == nil {
			return found
		}
	}
	return ""
}

func (x *examination) binary(ctx context.Context, dir string) error {
	binary := x.findBinary(dir)
	if binary == "" {
		x.problem("binary", "the hooks cannot find treemark, and will refuse every commit", "treemark install")
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	out, err := exec.CommandContext(ctx, binary, "--version").Output()
	version, isOurs := strings.CutPrefix(strings.TrimSpace(string(out)), "treemark version ")
	if err != nil || !isOurs {
		x.problem("binary", "the hooks find "+plaintext.QuoteIfUnsafe(binary)+", which does not run as Treemark",
			"treemark install")
		return nil
	}
	x.ok("binary", fmt.Sprintf("the hooks run %s, version %s", plaintext.QuoteIfUnsafe(binary), plaintext.QuoteIfUnsafe(version)))
	return x.pinnedVersion(version)
}

// pinnedVersion compares the hooks' version with the one that Mage and the workflow build.
func (x *examination) pinnedVersion(version string) error {
	pinned, err := pin.Find(x.Repo.Root)
	switch {
	case err != nil:
		return err
	case pinned.Dir == pin.OwnDir && pinned.Version == "":
		x.problem("version", pinned.File()+" has no version of Treemark yet", pinned.Go()+" mod tidy")
	case pinned.Mismatch(version) != "":
		x.problem("version", pinned.Mismatch(version), pinned.InstallCommand())
	case pinned.Version != "":
		x.ok("version", pinned.File()+" has the same")
	}
	return nil
}
