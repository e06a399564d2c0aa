// Package doctor is `treemark doctor`. It looks at a repository as git and the
// hooks will, says what it sees, and changes nothing.
package doctor

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/internal/snapshot"
)

// A Finding is one line of the report. It is a problem if it has a Fix.
type Finding struct{ Topic, Text, Fix string }

type examination struct {
	*engine.Engine
	findings []Finding
	config   *config.Config
	listing  *filetree.Listing
}

// Examine goes on past whatever is broken, since that is what it is for. More,
// if set, adds the findings of an optional layer.
func Examine(ctx context.Context, e *engine.Engine, more func(context.Context, *engine.Engine) []Finding) []Finding {
	x := &examination{Engine: e}
	layer := func(ctx context.Context) error {
		if more != nil {
			x.findings = append(x.findings, more(ctx, e)...)
		}
		return nil
	}
	for _, part := range []struct {
		topic   string
		examine func(context.Context) error
	}{
		{"git", x.git}, {"hooks", x.hooks}, {"checks", x.checks},
		{"tracing", x.tracing}, {"agents", layer}, {"snapshots", x.space},
	} {
		if err := part.examine(ctx); err != nil {
			x.problem(part.topic, err.Error(), "correct that, then run `treemark doctor` again")
		}
	}
	return x.findings
}

func (x *examination) ok(topic, text string) { x.problem(topic, text, "") }

func (x *examination) problem(topic, text, fix string) {
	x.findings = append(x.findings, Finding{topic, text, fix})
}

func (x *examination) git(ctx context.Context) error {
	line, err := x.Repo.Line(ctx, "version")
	if err != nil {
		return err
	}
	version := strings.TrimPrefix(line, "git version ")
	if parts := strings.Split(version, "."); len(parts) > 1 && semver.Compare("v"+parts[0]+"."+parts[1], "v2.39") < 0 {
		x.problem("git", version+" is too old", "install git 2.39 or newer")
	} else {
		x.ok("git", version)
	}
	if x.InCI {
		x.ok("markers", "CI is set, so none is read or written")
	}
	return nil
}

func (x *examination) checks(ctx context.Context) error {
	tree, err := x.WorkingTree(ctx)
	if err != nil {
		return err
	}
	defer tree.Close()
	if x.config, err = tree.Config(ctx); err != nil {
		return err
	}
	if x.listing, err = tree.Listing(ctx); err != nil {
		return err
	}
	all, err := tree.Checks(ctx)
	if err != nil {
		return err
	}
	var names []string
	users := map[string][]string{} // the checks that need each program
	for _, check := range all {
		names = append(names, check.Name)
		for _, program := range programsOf(x.config.Checks[check.Name], check.Programs) {
			users[program] = append(users[program], check.Name)
		}
	}
	if len(names) == 0 {
		x.ok("checks", "none: the tree has no Go module, and "+config.FileName+" adds no check")
	} else {
		x.ok("checks", strings.Join(names, ", "))
	}
	for _, name := range slices.Sorted(maps.Keys(x.config.Checks)) {
		if settings := x.config.Checks[name]; !settings.On() {
			installed := func(program string) bool { return x.locate(program) != "" }
			missing := slices.DeleteFunc(programsOf(settings, nil), installed)
			text := name + " is off"
			if len(missing) > 0 {
				text += ", and would need: " + plaintext.QuoteIfUnsafe(strings.Join(missing, ", "))
			}
			x.ok("checks", text)
		}
	}
	for _, program := range slices.Sorted(maps.Keys(users)) {
		missing := fmt.Sprintf("%s is missing, and is needed by %s",
			plaintext.QuoteIfUnsafe(program), strings.Join(users[program], ", "))
		switch found := x.locate(program); {
		case found != "":
			x.ok("tool", plaintext.QuoteIfUnsafe(found))
		case checks.InTree(program):
			x.problem("tool", missing, "`git add` it, or list it under carry in "+config.FileName)
		default:
			x.problem("tool", missing, "install it, or add its directory as a line of "+x.Machine().PathFile())
		}
	}
	return nil
}

// programsOf lists what a check starts. One in the tree is given as ./PATH from the root.
func programsOf(check checks.Settings, own []string) []string {
	programs := slices.Concat(check.Tools, own)
	for _, command := range []string{check.Setup, check.Run, check.Teardown, check.Fix} {
		line, err := shell.Parse(command)
		if command == "" || err != nil {
			continue
		}
		programs = append(programs, "sh")
		// After a cd, there is no telling where a relative path leads.
		moves := slices.Contains(line.Uses().Words, "cd")
		for _, program := range line.Uses().Programs {
			if !moves || !checks.InTree(program) {
				programs = append(programs, program)
			}
		}
	}
	for i, program := range programs {
		if checks.InTree(program) {
			programs[i] = "./" + path.Join(check.Dir, program)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(programs)))
}

// locate returns where a check finds a program, or "".
func (x *examination) locate(program string) string {
	if !checks.InTree(program) {
		found, _ := x.Machine().LookPath(program)
		return found
	}
	file := path.Clean(program)
	entry, opaque := x.listing.Nearest(file)
	_, err := x.Machine().LookPath(filepath.Join(x.Repo.Root, file))
	tracked := entry.Path == file && entry.Mode != filetree.Directory
	carried := err == nil && glob.List(x.config.Carry).Match(file)
	if opaque || tracked || carried {
		return program
	}
	return ""
}

func (x *examination) space(context.Context) error {
	files, bytes := x.Cache.Usage()
	x.ok("store", fmt.Sprintf("%s in %s, at %s",
		size(bytes), plaintext.Count(files, "file"), plaintext.QuoteIfUnsafe(x.Cache.Dir())))
	pool, err := snapshot.PoolDir(x.Repo)
	if err != nil {
		return err
	}
	bytes = 0
	_ = filepath.WalkDir(pool, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil //nolint:nilerr // A run may be changing it, and the total is only a guide.
		}
		if info, err := entry.Info(); err == nil {
			bytes += info.Size()
		}
		return nil
	})
	x.ok("snapshots", fmt.Sprintf("%s at %s (`treemark clean` frees both)", size(bytes), plaintext.QuoteIfUnsafe(pool)))
	return nil
}

func size(bytes int64) string {
	if bytes < 1<<20 {
		return fmt.Sprintf("%d KiB", (bytes+1023)>>10)
	}
	return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
}
