package guard

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/shell"
)

// physical resolves a path as the system does, where ".." after a link leaves the link's target.
func physical(dir, name string) string {
	if joined := shell.Join(dir, name); !shell.Known(joined) {
		return shell.Unknown
	}
	path := name
	if !filepath.IsAbs(name) {
		path = dir + string(filepath.Separator) + name
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}

func (j *judge) judgeFiles(c shell.Command) {
	if c.Program() == "rm" {
		j.remove(c)
	}
	for _, name := range slices.Concat(c.Writes, written(c)) {
		if inState(c.Path(name)) {
			j.refuseMarkerWrite(c)
		}
	}
}

func (j *judge) refuseMarkerWrite(c shell.Command) {
	j.object(c, settings.GuardMarkerWrite, "Markers and verdicts record what has really run, so they are not edited by hand.",
		"Run `treemark ci`, or `treemark review run`.")
}

// JudgeWrite judges a file tool that writes to path, from a session in dir.
func JudgeWrite(dir, path string) Verdict {
	j := &judge{Request: Request{Dir: dir}, configs: map[string]*settings.Config{}}
	if inState(path) {
		j.refuseMarkerWrite(shell.Command{Dir: dir})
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

func isGitDir(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "HEAD"))
	return err == nil
}

// written returns the files that the usual tools write to.
func written(c shell.Command) []string {
	operands := func(options string) shell.Options { return shell.Syntax{Options: options}.Parse(c.Args[1:]) }
	switch c.Program() {
	case "touch", "truncate":
		return operands("reference|r= date|d= size|s= t=").Operands
	case "tee", "mkdir", "mv":
		return operands("").Operands
	case "cp", "ln", "install", "rsync":
		o := operands("target-directory|t=")
		if o.Has("target-directory") && c.Program() != "rsync" {
			return o.Values("target-directory")
		}
		return o.Operands[max(len(o.Operands)-1, 0):]
	case "sed", "perl":
		if o := operands("in-place|i? expression|e="); o.Has("in-place") {
			return o.Operands
		}
	case "dd":
		for _, arg := range c.Args {
			if file, ok := strings.CutPrefix(arg, "of="); ok {
				return []string{file}
			}
		}
	}
	return nil
}

func (j *judge) remove(c shell.Command) {
	o := shell.Syntax{Options: "recursive|r|R", Abbreviated: true}.Parse(c.Args[1:])
	if o.Has("help", "version") {
		return
	}
	if c.AsRoot {
		j.object(c, settings.GuardSudoRemove, "`sudo rm` can delete anything on the machine.", "Remove your own files without sudo. "+leaveToUser)
	}
	for _, name := range o.Operands {
		path := c.Path(name)
		if o.Has("recursive") && name != "" && j.isVital(path) {
			j.object(c, settings.GuardRemoveRoot, "`rm -r "+path+"` would delete the root or the home directory.", "Name the directory that you mean.")
		}
		// Removing a marker only makes checks run. Removing a verdict hides it.
		if inState(path) && (strings.Contains(filepath.ToSlash(path), "/treemark/reviews") || strings.HasSuffix(strings.TrimRight(path, `/\*`), "treemark")) {
			j.object(c, settings.GuardMarkerWrite, "That would delete the verdicts of reviews.", "To remove the markers, run `treemark clean`.")
		}
	}
}

// isVital reports whether a path is, holds or is everything in the root or the home directory.
func (j *judge) isVital(path string) bool {
	if base := filepath.Base(path); strings.Trim(base, "*") == "" || base == ".*" || base == ".[!.]*" {
		path = filepath.Dir(path)
	}
	if !shell.Known(path) {
		return false
	}
	rel, err := filepath.Rel(path, j.Home)
	return path == filepath.Dir(path) || j.Home != "" && err == nil && filepath.IsLocal(rel)
}
