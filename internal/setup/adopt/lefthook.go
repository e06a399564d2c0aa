package adopt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/config"
)

func (p *project) importLefthook(_ context.Context, d *draft) error {
	var names []string
	for _, stem := range []string{"lefthook", ".lefthook", ".config/lefthook"} {
		names = append(names, stem+".yml", stem+".yaml", stem+".json")
		for _, other := range []string{stem + ".toml", stem + ".jsonc"} {
			if p.has(other) {
				p.note("not carried over: " + other + ". To import it, run `lefthook dump >lefthook.yml`, delete " + config.FileName + ", and run `treemark init` again")
			}
		}
	}
	return p.runImport(d, "lefthook", (*importer).lefthook, names...)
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
	doublestar      bool
}

func (im *importer) lefthook(text string) error {
	// Decoded whole first, since only then does the library refuse aliases that loop or explode.
	if err := yaml.Unmarshal([]byte(text), new(any)); err != nil {
		return err
	}
	var top map[string]yaml.Node
	if err := yaml.Unmarshal([]byte(text), &top); err != nil {
		return err
	}
	for _, hook := range slices.Sorted(maps.Keys(top)) {
		node := top[hook]
		var other lefthookJob
		switch {
		case hook == "pre-commit", hook == "pre-push":
			im.lefthookJob(hook, &node, lefthookScope{hook: hook, doublestar: top["glob_matcher"].Value == "doublestar"})
		case hook == "extends", hook == "remotes", hook == "remote", hook == "rc":
			im.leave(hook, errors.New("other files are not followed"))
		case node.Decode(&other) == nil && len(other.Commands)+len(other.Scripts)+len(other.Jobs) > 0:
			im.leave(hook, errors.New("only pre-commit and pre-push become checks"))
		}
	}
	return nil
}

func (im *importer) lefthookJob(name string, node *yaml.Node, scope lefthookScope) {
	var job lefthookJob
	err := node.Decode(&job)
	if err == nil {
		err = job.narrow(&scope, cmp.Or(job.Name, name, job.Run))
	}
	if words := strings.Fields(cmp.Or(job.Run, job.Script)); job.Name != "" || name == "" {
		name = cmp.Or(job.Name, strings.Join(words[:min(2, len(words))], " "), "group")
	}
	label := scope.hook + " " + name
	if name == scope.hook {
		label = name
	}
	if err != nil {
		im.leave(label, err)
		return
	}
	if !job.Setup.IsZero() {
		im.leave(label+" setup", errors.New("checks install nothing"))
	}
	before := len(im.draft.checks)
	for _, command := range slices.Sorted(maps.Keys(job.Commands)) {
		node := job.Commands[command]
		im.lefthookJob(command, &node, scope)
	}
	for _, node := range job.Jobs {
		im.lefthookJob("", &node, scope)
	}
	if job.Piped && len(im.draft.checks) > before+1 {
		im.leave(label+" piped", errors.New("checks run side by side, so add needs where the order matters"))
	}
	for _, script := range slices.Sorted(maps.Keys(job.Scripts)) {
		im.leave(scope.hook+" "+script, errScript)
	}
	switch {
	case !job.Group.IsZero():
		im.lefthookJob(name, &job.Group, scope)
	case job.Script != "":
		im.leave(label, errScript)
	case job.Run != "":
		im.leave(label, im.lefthookCommand(name, job, scope))
	}
}

var errScript = errors.New("it is a script, not a plain command")

// narrow adds the job's own settings to the scope, or says why they cannot be kept.
func (job lefthookJob) narrow(scope *lefthookScope, name string) error {
	switch {
	case job.Interactive, job.UseStdin:
		return errors.New("it reads the terminal or git's input")
	case job.Skip.Value == "true", slices.ContainsFunc(append(job.Tags, name), func(tag string) bool { return slices.Contains(scope.excludeTags, tag) }):
		return errors.New("it is skipped")
	case !job.Only.IsZero(), job.Skip.Decode(new(words)) != nil: // by branch or by a command, not only in a merge or a rebase
		return errors.New("it runs only at certain times")
	case len(job.FileTypes) > 0:
		return errors.New("it picks files by file_types")
	}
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
	return acrossDirectories(regexp.MustCompile(`(\*\*/)+[^*]|(\*\*/)*\*+`).ReplaceAllStringFunc(pattern, func(stars string) string {
		if strings.HasSuffix(stars, "*") {
			return anything
		}
		return stars // Whoever writes **/a.js means the top directory too.
	}))
}

func (im *importer) lefthookCommand(name string, job lefthookJob, scope lefthookScope) error {
	c := checks.Settings{Tier: checks.Verify, SetEnv: scope.env, Timeout: job.Timeout}
	if scope.hook == "pre-push" {
		c.Tier = checks.CI
	}
	if scope.root != "." {
		c.Dir = scope.root
	}
	for variable, value := range scope.env {
		if strings.Contains(value, "$") {
			return fmt.Errorf("the value of %s is not plain text", variable)
		}
	}
	original := strings.TrimSpace(job.Run + " " + job.Args)
	c.Run = withFileArguments(original)
	if template := regexp.MustCompile(`(?:^|[^$%@{])(\{[\w-]+\})`).FindStringSubmatch(c.Run); template != nil {
		return fmt.Errorf("it uses the template %s, which a check cannot fill in there", template[1])
	}
	// Without a list of files, a glob says only when to run, not what the command reads.
	if c.Run != original {
		var err error
		if c.Files, err = scope.fileGlobs(c.Dir); err != nil {
			return err
		}
	}
	if strings.Contains(original, "{all_files}") {
		c.Inputs = glob.List{"**"} // It may judge one file by another.
	}
	if strings.Contains(c.Run, "\n") {
		c.Run = "set +e\n" + c.Run // lefthook goes on after a line that fails.
	}
	if job.StageFixed {
		c.Fix = c.Run
	}
	return im.addCommand(name, c, scope.globs)
}

// withFileArguments puts "$@" for each list of files, unless that is inside a longer quotation.
func withFileArguments(run string) string {
	list := regexp.MustCompile(`^["']?\{(staged|all|push)_files\}["']?$`)
	return regexp.MustCompile(`(?s)\{\w+\}|\\.|'[^']*'|"(?:[^"\\]|\\.)*"`).ReplaceAllStringFunc(run, func(piece string) string {
		return list.ReplaceAllLiteralString(piece, `"$@"`)
	})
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
