// Package doctor is `treemark doctor`. It looks at a repository as git and the
// hooks will, says what it sees, and changes nothing.
package doctor

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/agent"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/glob"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/internal/snapshot"
)

// A Finding is one line of the report. It is a problem if it has a Fix.
type Finding struct{ Topic, Text, Fix string }

type examination struct {
	*engine.Engine
	findings []Finding
}

// Examine goes on past whatever is broken, since that is what it is for.
func Examine(ctx context.Context, e *engine.Engine) []Finding {
	x := &examination{Engine: e}
	for _, part := range []struct {
		topic   string
		examine func(context.Context) error
	}{{"git", x.git}, {"hooks", x.hooks}, {"checks", x.checks}, {"agents", x.agents}, {"snapshots", x.space}} {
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
	if engine.InCI() {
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
	source := &checks.Source{}
	if source.Config, err = tree.Config(ctx); err != nil {
		return err
	}
	if source.Listing, err = tree.Listing(ctx); err != nil {
		return err
	}
	if err := source.Load(); err != nil {
		return err
	}
	var names []string
	users := map[string][]string{} // the checks that need each program
	for _, check := range checks.For(source) {
		names = append(names, check.Name)
		for _, program := range programsOf(check) {
			users[program] = append(users[program], check.Name)
		}
	}
	if len(names) == 0 {
		x.ok("checks", "none: the tree has no Go module, and "+config.FileName+" adds no check")
	} else {
		x.ok("checks", strings.Join(names, ", "))
	}
	for _, name := range slices.Sorted(maps.Keys(source.Config.Checks)) {
		if check := (checks.Check{Name: name, Check: source.Config.Checks[name]}); !check.On() {
			missing := slices.DeleteFunc(programsOf(check), func(program string) bool { return x.locate(source, program) != "" })
			text := name + " is off"
			if len(missing) > 0 {
				text += ", and would need: " + shell.Plain(strings.Join(missing, ", "))
			}
			x.ok("checks", text)
		}
	}
	for _, program := range slices.Sorted(maps.Keys(users)) {
		missing := fmt.Sprintf("%s is missing, and is needed by %s", shell.Plain(program), strings.Join(users[program], ", "))
		switch found := x.locate(source, program); {
		case found != "":
			x.ok("tool", shell.Plain(found))
		case inTree(program):
			x.problem("tool", missing, "`git add` it, or list it under carry in "+config.FileName)
		default:
			x.problem("tool", missing, "install it, or add its directory as a line of ~/.config/treemark/path")
		}
	}
	return nil
}

// programsOf lists what a check starts. One in the tree is given as ./PATH from the root.
func programsOf(check checks.Check) []string {
	programs := slices.Clone(check.Tools)
	if check.Run == "" && config.IsBuiltIn(check.Name) && check.Name != "links" && check.Name != "rules" {
		programs = append(programs, "go")
	}
	for _, command := range []string{check.Run, check.Fix} {
		if line, err := shell.Parse(command); err == nil {
			// After a cd, there is no telling where a relative path leads.
			moves := slices.Contains(line.Words, "cd")
			programs = append(programs, slices.DeleteFunc(line.Programs, func(program string) bool { return moves && inTree(program) })...)
		}
	}
	for i, program := range programs {
		if inTree(program) {
			programs[i] = "./" + path.Join(check.Dir, program)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(programs)))
}

func inTree(program string) bool { return strings.Contains(program, "/") && !filepath.IsAbs(program) }

// locate returns where a check finds a program, or "".
func (x *examination) locate(source *checks.Source, program string) string {
	if !inTree(program) {
		found, _ := x.Host.LookPath(program)
		return found
	}
	file := path.Clean(program)
	entry, opaque := source.Listing.Owner(file)
	_, err := x.Host.LookPath(filepath.Join(x.Repo.Root, file))
	if opaque || entry.Path == file && entry.Mode != git.Directory || err == nil && glob.List(source.Config.Carry).Match(file) {
		return program
	}
	return ""
}

func (x *examination) agents(context.Context) error {
	settings, _ := os.ReadFile(filepath.Join(x.Repo.Root, ".claude", "settings.json"))
	if when, fired := agent.LastFired(x.Repo); fired {
		x.ok("agents", "a hook last ran "+engine.Ago(when))
	} else if strings.Contains(string(settings), "treemark") {
		x.ok("agents", "the hooks are set up, and none has run here yet")
	}
	return nil
}

func (x *examination) space(context.Context) error {
	files, bytes := x.Store.Usage()
	x.ok("store", fmt.Sprintf("%s in %s, at %s", size(bytes), engine.Count(files, "file"), shell.Plain(x.Store.Dir())))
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
	x.ok("snapshots", fmt.Sprintf("%s at %s (`treemark clean` frees both)", size(bytes), shell.Plain(pool)))
	return nil
}

func size(bytes int64) string {
	if bytes < 1<<20 {
		return fmt.Sprintf("%d KiB", (bytes+1023)>>10)
	}
	return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
}
