package guard

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/internal/sys"
)

func (j *judge) judgeFiles(c shell.Command) {
	if c.Program() == "rm" {
		j.remove(c)
	}
	for _, path := range targets(c, emptiedByFind(c)) {
		j.removeDir(c, path)
	}
	writes := slices.Concat(c.Writes, written(c))
	for _, name := range slices.Concat(writes, created(c)) {
		if inState(c.Path(name)) {
			j.refuseMarkerWrite(c)
		}
	}
	for _, path := range targets(c, writes) {
		j.noteChangeIn(filepath.Dir(path))
		// Writing goes through a link, to the file behind it.
		if shell.Known(path) && path != sys.RealPath(path) {
			j.protectHooks(c, sys.RealPath(path))
		}
		j.protectHooks(c, path)
	}
	for _, path := range targets(c, disabled(c)) {
		j.protectHooks(c, path)
	}
}

func (j *judge) refuseMarkerWrite(c shell.Command) {
	j.object(c, settings.GuardMarkerWrite,
		"Markers and verdicts record what has really run, so they are not edited by hand.",
		"Run `treemark ci`, or `treemark review run`.")
}

// A Write is a change that a file tool is about to make.
type Write struct {
	Path string // absolute
	// Before and After are the file's content, which is "" where there is no file.
	Before, After string
}

// JudgeWrite judges a file tool's change, from a session in dir.
func JudgeWrite(dir string, write Write) Verdict {
	j, stop := newJudge(context.Background(), Request{Dir: dir})
	defer stop()
	c := shell.Command{Dir: dir}
	path := sys.RealPath(write.Path)
	if inState(write.Path) || inState(path) {
		j.refuseMarkerWrite(c)
	}
	if j.isGitHook(c, path) || write.weakensSettings() {
		j.refuseHookChange(c, write.Path)
	}
	return j.verdict
}

// inState reports whether a path is in a repository's directory of markers and verdicts.
func inState(path string) bool {
	parts := strings.Split(filepath.ToSlash(path), "/")
	for i := 1; i < len(parts); i++ {
		if parts[i] != "treemark" {
			continue
		}
		// A repository may be called treemark too, so an unknown parent alone says too little.
		holdsRecords := i+1 < len(parts) && slices.Contains([]string{"markers", "results", "reviews"}, parts[i+1])
		parent := filepath.FromSlash(strings.Join(parts[:i], "/"))
		if strings.HasSuffix(parent, ".git") || holdsRecords && (!shell.Known(parent) || isGitDir(parent)) {
			return true
		}
	}
	return false
}

func optionsOf(c shell.Command, options string) shell.Options {
	return shell.Syntax{Options: options}.Parse(c.Args[1:])
}

// created returns what the usual tools make, if it is not there, and otherwise leave as it is.
func created(c shell.Command) []string {
	if c.Program() == "touch" || c.Program() == "mkdir" {
		return optionsOf(c, "reference|r= date|d= t=").Operands
	}
	return nil
}

// written returns the files that the usual tools write to.
func written(c shell.Command) []string {
	switch c.Program() {
	case "truncate":
		return optionsOf(c, "reference|r= size|s=").Operands
	case "tee", "sponge", "ed", "ex":
		return optionsOf(c, "").Operands
	case "mv":
		sources, destinations := copied(c)
		return append(sources, destinations...)
	case "cp", "ln", "install", "rsync":
		_, destinations := copied(c)
		return destinations
	case "sed", "perl":
		if o := optionsOf(c, "in-place|i? expression|e="); o.Has("in-place") {
			return o.Operands
		}
	case "curl":
		return optionsOf(c, "output|o=").Values("output")
	case "dd":
		for _, arg := range c.Args {
			if file, ok := strings.CutPrefix(arg, "of="); ok {
				return []string{file}
			}
		}
	}
	return nil
}

// copied reads the operands of cp and its like, which may end in a directory to put the others in.
func copied(c shell.Command) (sources, destinations []string) {
	options := "target-directory|t= no-target-directory|T mode|m="
	if c.Program() == "rsync" {
		options = ""
	}
	o := optionsOf(c, options)
	sources = o.Operands
	into := o.Value("target-directory")
	if into == "" && len(sources) > 1 {
		into = sources[len(sources)-1]
		sources = slices.Clip(sources[:len(sources)-1])
		info, err := os.Stat(c.Path(into))
		if o.Has("no-target-directory") || (err != nil || !info.IsDir()) && !strings.HasSuffix(into, "/") {
			return sources, []string{into}
		}
	}
	for _, source := range sources {
		if strings.HasSuffix(source, "/.") || c.Program() == "rsync" && strings.HasSuffix(source, "/") {
			destinations = append(destinations, into) // Its contents go there, and not the directory itself.
			continue
		}
		for _, match := range shell.Glob(c.Path(source)) {
			destinations = append(destinations, shell.Join(c.Path(into), filepath.Base(match)))
		}
	}
	return sources, destinations
}

// disabled returns what the usual tools delete, or keep from being run.
func disabled(c shell.Command) []string {
	switch c.Program() {
	case "rm", "unlink", "shred", "trash":
		return optionsOf(c, "").Operands
	case "chmod":
		// A mode such as -x looks like an option.
		args := slices.DeleteFunc(slices.Clone(c.Args[1:]), func(arg string) bool {
			return strings.HasPrefix(arg, "--") || len(arg) > 1 && arg[0] == '-' && strings.Trim(arg[1:], "Rfvch") == ""
		})
		if len(args) > 1 && stopsRunning(args[0]) {
			return args[1:]
		}
	case "find":
		changes := func(arg string) bool { return slices.Contains([]string{"-delete", "rm", "chmod", "mv"}, arg) }
		end := slices.IndexFunc(c.Args, func(arg string) bool { return strings.HasPrefix(arg, "-") })
		if end > 0 && slices.ContainsFunc(c.Args, changes) && !slices.Contains(c.Args, "*.sample") {
			// What it matches in a wider directory cannot be told.
			isWider := func(start string) bool { return !strings.Contains(start, "hook") }
			return slices.DeleteFunc(slices.Clone(c.Args[1:end]), isWider)
		}
	}
	return nil
}

// stopsRunning reports whether a mode of chmod may keep a file's owner from running it.
func stopsRunning(mode string) bool {
	if len(mode) >= 3 && strings.Trim(mode, "01234567") == "" {
		owner := mode[len(mode)-3]
		return owner != '5' && owner != '7'
	}
	for clause := range strings.SplitSeq(mode, ",") {
		change := strings.TrimLeft(clause, "ugoa")
		who := strings.TrimSuffix(clause, change)
		_, taken, _ := strings.Cut(change, "-")
		removes := strings.ContainsAny(taken, "rx") || strings.HasPrefix(change, "=") && !strings.ContainsAny(change, "xX")
		if removes && (who == "" || strings.ContainsAny(who, "ua")) {
			return true
		}
	}
	return !shell.Known(mode)
}
