package engine

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// refuseCheckout fails a command that got out of the snapshot, and used a file of the user's
// working tree that is not as the judged tree has it. Its verdict is then about another tree.
func (d *derivation) refuseCheckout(ctx context.Context) error {
	if !d.used.Traced {
		d.assumeEditableInstalls()
	}
	var differing []string
	for _, path := range slices.Sorted(maps.Keys(d.uses.Checkout)) {
		access := d.uses.Checkout[path]
		if access.Has(checks.Made|checks.Written) || d.facts.isCarried(path) {
			continue
		}
		// A marker must not outlast a change to the tree's own copy either.
		d.refs = append(d.refs, marker.Ref{Kind: marker.Stat, Name: path})
		if d.differsInCheckout(path) {
			differing = append(differing, path)
		}
	}
	if len(differing) == 0 {
		return nil
	}
	ignored, err := d.userRepo.Ignored(ctx, differing)
	if err != nil {
		return err
	}
	for _, path := range differing {
		// In a repository of dotfiles, every file at home is in the checkout.
		_, tracked := d.facts.listing.Find(path)
		isHome := d.userRepo.Root == sys.RealPath(d.facts.Getenv("HOME"))
		if tracked || !slices.Contains(ignored, path) && !isHome {
			d.result.Fault += fmt.Sprintf("The check used %s in your working tree, "+
				"which differs from the tree being checked.\n"+
				"It got there through %s. Have that use a path relative to the repository, "+
				"or stage or stash your changes to the file.\n", d.fromUser(path), d.wayOut(path))
			return nil
		}
	}
	return nil
}

// differsInCheckout reports whether the working tree has a file with other content than the snapshot's.
func (d *derivation) differsInCheckout(path string) bool {
	inCheckout := filepath.Join(d.userRepo.Root, path)
	info, err := os.Lstat(inCheckout)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	judged, err := os.ReadFile(d.Path(path))
	if err != nil {
		return true
	}
	working, _ := os.ReadFile(inCheckout)
	withoutReturns := func(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) }
	return !bytes.Equal(withoutReturns(judged), withoutReturns(working))
}

// wayOut names what is likely to have led a command to a file of the working tree.
func (d *derivation) wayOut(path string) string {
	const maxSettingsFile = 64 << 10
	for _, file := range slices.Sorted(maps.Keys(d.uses.Tree)) {
		info, err := os.Stat(d.Path(file))
		if err != nil || !info.Mode().IsRegular() || info.Size() > maxSettingsFile {
			continue
		}
		top, _, _ := strings.Cut(path, "/")
		if content, _ := os.ReadFile(d.Path(file)); bytes.Contains(content, []byte(filepath.Join(d.userRepo.Root, top))) {
			return "the absolute path in " + d.fromUser(file)
		}
	}
	for _, variable := range d.facts.machine.Env() {
		name, value, _ := strings.Cut(variable, "=")
		if name != "PWD" && name != "OLDPWD" && strings.Contains(value, d.userRepo.Root) {
			return "an absolute path, perhaps the one in the variable " + name
		}
	}
	return "an absolute path or a link"
}

// assumeEditableInstalls is for a command that was not traced. Python's editable installs are
// the usual way out of a snapshot: a carried .pth file names a directory of the working tree.
func (d *derivation) assumeEditableInstalls() {
	if d.job.settings.Run == "" {
		return
	}
	for _, pattern := range d.facts.config.Carry {
		dir := filepath.Join(d.userRepo.Root, strings.TrimSuffix(glob.Clean(pattern), "/**"))
		lists, _ := filepath.Glob(filepath.Join(dir, "lib", "*", "site-packages", "*.pth"))
		for _, list := range lists {
			d.assumeImportsFrom(list)
		}
	}
}

func (d *derivation) assumeImportsFrom(list string) {
	text, _ := os.ReadFile(list)
	for line := range strings.Lines(string(text)) {
		target := strings.TrimSpace(line)
		if !filepath.IsAbs(target) || !sys.Within(d.userRepo.Root, target) {
			continue
		}
		dir, _ := filepath.Rel(d.userRepo.Root, sys.RealPath(target))
		carried, _ := filepath.Rel(d.userRepo.Root, list)
		d.uses.Tree[filepath.ToSlash(carried)] = checks.Read
		for _, entry := range d.facts.listing.Files {
			isBelow := dir == "." || strings.HasPrefix(entry.Path, filepath.ToSlash(dir)+"/")
			if isBelow && strings.HasSuffix(entry.Path, ".py") {
				d.uses.Checkout[entry.Path] = checks.Read
			}
		}
	}
}

// carryHint names the ignored files that a command looked for in vain, and that the working tree has.
func (d *derivation) carryHint(ctx context.Context) string {
	var wanted []string
	for path, access := range d.uses.Tree {
		if !access.Has(checks.Missing) || access.Has(checks.Made|checks.Written) || !access.Has(checks.ByProgram) {
			continue
		}
		if !isToolCache(path) && sys.Exists(filepath.Join(d.userRepo.Root, path)) {
			wanted = append(wanted, d.outermostUntracked(path))
		}
	}
	if len(wanted) == 0 {
		return ""
	}
	slices.Sort(wanted)
	ignored, err := d.userRepo.Ignored(ctx, slices.Compact(wanted))
	if err != nil || len(ignored) == 0 {
		return ""
	}
	patterns := slices.Clone(d.facts.config.Carry)
	for i, path := range ignored {
		patterns = append(patterns, glob.Escape(path))
		ignored[i] = d.fromUser(path)
	}
	return fmt.Sprintf("It looked for %s, which git ignores, so the clean copy that checks run in lacks it.\n"+
		"If it is needed, put this line at the top of %s:\ncarry = %s\n",
		plaintext.List(ignored), config.FileName, config.List(patterns))
}

// outermostUntracked returns a path that is not in the tree, or the highest such directory above it.
func (d *derivation) outermostUntracked(path string) string {
	above, _ := d.facts.listing.Nearest(path)
	rest := strings.TrimPrefix(path, above.Path+"/")
	name, _, _ := strings.Cut(rest, "/")
	return strings.TrimSuffix(path, rest) + name
}
