package adopt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/config"
)

func (p *project) importLefthook(_ context.Context, d *draft) error {
	var names []string
	for _, stem := range []string{"lefthook", ".lefthook", ".config/lefthook"} {
		names = append(names, stem+".yml", stem+".yaml", stem+".json", stem+".toml")
		if p.has(stem + ".jsonc") {
			p.note("not carried over: " + stem + ".jsonc. To import it, run `lefthook dump >lefthook.yml`, delete " +
				config.FileName + ", and run `treemark init` again")
		}
	}
	found, err := p.runImport(d, (*importer).lefthook, names...)
	if found {
		p.noteRetirement("lefthook")
	}
	return err
}

// A lefthookFile is the settings at the top of the file, and its hooks.
type lefthookFile struct {
	GlobMatcher string               `yaml:"glob_matcher"`
	SourceDir   string               `yaml:"source_dir"`
	Templates   map[string]string    `yaml:"templates"`
	Rest        map[string]yaml.Node `yaml:",inline"`
}

// A lefthookJob is a command, a job, a group of jobs or a whole hook: they share their keys.
type lefthookJob struct {
	Name        string            `yaml:"name"`
	Run         string            `yaml:"run"`
	Args        string            `yaml:"args"`
	Timeout     string            `yaml:"timeout"`
	Tags        words             `yaml:"tags"`
	ExcludeTags words             `yaml:"exclude_tags"`
	Script      string            `yaml:"script"`
	Runner      string            `yaml:"runner"`
	Files       string            `yaml:"files"`
	Priority    int               `yaml:"priority"`
	Root        string            `yaml:"root"`
	Glob        words             `yaml:"glob"`
	FileTypes   words             `yaml:"file_types"`
	Env         map[string]string `yaml:"env"`
	StageFixed  bool              `yaml:"stage_fixed"`
	Piped       bool              `yaml:"piped"`

	Exclude yaml.Node `yaml:"exclude"` // globs, or before lefthook 2 one regular expression
	Skip    yaml.Node `yaml:"skip"`
	Only    yaml.Node `yaml:"only"`
	Setup   yaml.Node `yaml:"setup"`
	Group   yaml.Node `yaml:"group"`

	Interactive bool `yaml:"interactive"`
	UseStdin    bool `yaml:"use_stdin"`

	Commands map[string]yaml.Node `yaml:"commands"`
	Scripts  map[string]yaml.Node `yaml:"scripts"`
	Jobs     []yaml.Node          `yaml:"jobs"`
}

// A lefthookScope is what a job inherits from the hook and the groups around it.
type lefthookScope struct {
	hook, root      string
	globs, excludes []string
	excludeTags     []string // which exclude by name too
	env             map[string]string
	files           string // the command that lists {files}
	guard           string // see [lefthookJob.guard]

	doublestar bool
	sourceDir  string
	templates  map[string]string
}

func (im *importer) lefthook(text string) error {
	var file lefthookFile
	if err := im.decode(text, &file); err != nil {
		return err
	}
	for _, hook := range sortedKeys(file.Rest) {
		node := file.Rest[hook]
		scope := lefthookScope{
			hook: hook, doublestar: file.GlobMatcher == "doublestar",
			sourceDir: cmp.Or(file.SourceDir, ".lefthook"), templates: file.Templates,
		}
		var other lefthookJob
		switch {
		case hook == "pre-commit", hook == "pre-push", hook == "commit-msg":
			im.lefthookJob(lefthookChild{name: hook, node: node}, scope)
		case hook == "extends", hook == "remotes", hook == "remote":
			im.leave(hook, errors.New("other files are not followed: import what `lefthook dump` prints"))
		case hook == "rc":
			im.leave(hook, errors.New("checks get the environment of git itself"))
		case node.Decode(&other) == nil && len(other.Commands)+len(other.Scripts)+len(other.Jobs) > 0:
			im.leave(hook, errOtherHook)
		}
	}
	return nil
}

// lefthookJob carries over a job and those in it. It returns the names of their checks.
func (im *importer) lefthookJob(child lefthookChild, scope lefthookScope) (added []string) {
	var job lefthookJob
	err := child.node.Decode(&job)
	name := cmp.Or(job.Name, child.name, strings.Join(firstWords(cmp.Or(job.Run, job.Script)), " "), "group")
	label := scope.hook + " " + name
	if name == scope.hook {
		label = name
	}
	if err == nil {
		err = job.narrow(&scope, name)
	}
	if err != nil {
		im.leave(label, err)
		return nil
	}
	if !job.Setup.IsZero() {
		im.leave(label+" setup", errors.New("checks install nothing"))
	}
	if child.isScript {
		job.Script = child.name
	}
	switch {
	case !job.Group.IsZero():
		return im.lefthookJob(lefthookChild{name: name, node: job.Group}, scope)
	case job.Run != "", job.Script != "":
		check, err := im.lefthookCommand(name, job, scope)
		im.leave(label, err)
		return slices.DeleteFunc([]string{check}, func(check string) bool { return check == "" })
	}
	var previous []string
	for _, child := range job.children() {
		names := im.lefthookJob(child, scope)
		if job.Piped && len(names) > 0 {
			im.draft.runAfter(names, previous)
			previous = names
		}
		added = append(added, names...)
	}
	return added
}

// A lefthookChild is one of the jobs in a hook or a group.
type lefthookChild struct {
	name     string
	node     yaml.Node
	priority int
	// isScript means that its name is that of its file.
	isScript bool
}

// children returns the jobs, then the scripts and the commands by priority and name.
func (job lefthookJob) children() (children []lefthookChild) {
	for _, node := range job.Jobs {
		children = append(children, lefthookChild{node: node})
	}
	return slices.Concat(children, byPriority(job.Scripts, true), byPriority(job.Commands, false))
}

func byPriority(jobs map[string]yaml.Node, areScripts bool) (children []lefthookChild) {
	for _, name := range sortedKeys(jobs) {
		node := jobs[name]
		var job lefthookJob
		_ = node.Decode(&job) // It is decoded again, and a fault reported, when its turn comes.
		children = append(children, lefthookChild{name, node, cmp.Or(job.Priority, math.MaxInt), areScripts})
	}
	slices.SortStableFunc(children, func(a, b lefthookChild) int { return cmp.Compare(a.priority, b.priority) })
	return children
}

// narrow adds the job's own settings to the scope, or says why they cannot be kept.
func (job lefthookJob) narrow(scope *lefthookScope, name string) error {
	isExcluded := func(tag string) bool { return slices.Contains(scope.excludeTags, tag) }
	isNarrowing := func(fileType string) bool { return fileType != "not symlink" }
	switch {
	case job.Interactive, job.UseStdin:
		return errors.New("it reads the terminal or git's input")
	case job.Skip.Value == "true", isExcluded(name), slices.ContainsFunc(job.Tags, isExcluded):
		return errors.New("it is skipped")
	case slices.ContainsFunc(job.FileTypes, isNarrowing):
		return errors.New("it picks files by file_types")
	}
	guard, err := job.guard()
	if err != nil {
		return err
	}
	scope.guard += guard
	scope.files = cmp.Or(strings.TrimSpace(job.Files), scope.files)
	if job.Root != "" {
		scope.root = glob.Clean(job.Root)
	}
	globs, err := scope.translate(job.Glob)
	if err != nil {
		return err
	}
	scope.globs = slices.Concat(scope.globs, globs)
	scope.excludeTags = slices.Concat(scope.excludeTags, job.ExcludeTags)
	env := map[string]string{}
	maps.Copy(env, scope.env)
	maps.Copy(env, job.Env)
	scope.env = env

	var excludes words
	if job.Exclude.IsZero() {
		return nil
	}
	if err := job.Exclude.Decode(&excludes); err != nil {
		return err
	}
	more, err := scope.translate(excludes)
	if job.Exclude.Kind == yaml.ScalarNode && regexp.MustCompile(`[$^|(\\]|\.[*+].`).MatchString(job.Exclude.Value) {
		more, err = globsFor(job.Exclude.Value)
	}
	scope.excludes = slices.Concat(scope.excludes, more)
	return err
}

func (scope lefthookScope) translate(patterns []string) (globs []string, err error) {
	for _, pattern := range patterns {
		switch {
		case pattern == "":
		case scope.doublestar:
			globs = append(globs, pattern)
		case strings.Count(pattern, "*")+strings.Count(pattern, "{") > 12: // Each may double the globs.
			return nil, fmt.Errorf("the glob %.60q is too intricate", pattern)
		default:
			globs = append(globs, withWideStars(pattern)...)
		}
	}
	return globs, nil
}

// withWideStars returns globs for a pattern whose star matches slashes too, as lefthook's does by default.
func withWideStars(pattern string) (globs []string) {
	if braces := regexp.MustCompile(`^(.*)\{([^{}]*[*/][^{}]*)\}(.*)$`).FindStringSubmatch(pattern); braces != nil {
		for choice := range strings.SplitSeq(braces[2], ",") {
			globs = append(globs, withWideStars(braces[1]+choice+braces[3])...)
		}
		return globs
	}
	runs := regexp.MustCompile(`(\*\*/)+[^*]|(\*\*/)*\*+`)
	return acrossDirectories(runs.ReplaceAllStringFunc(pattern, func(stars string) string {
		if strings.HasSuffix(stars, "*") {
			return anything
		}
		return stars // Whoever writes **/a.js means the top directory too.
	}))
}

func (scope lefthookScope) fileGlobs(dir string) (files glob.List, err error) {
	globs := scope.globs
	if len(globs) == 0 {
		globs = []string{"**"}
	}
	for _, pattern := range globs {
		switch root := glob.Escape(dir) + "/"; {
		case dir == "", strings.HasPrefix(pattern, root):
			files = append(files, pattern)
		case strings.HasPrefix(pattern, "**"):
			files = append(files, root+pattern)
		default:
			return nil, fmt.Errorf("the glob %q does not start with its root", pattern)
		}
	}
	return append(files, excluding(scope.excludes)...), nil
}
