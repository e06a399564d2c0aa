package adopt

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	"mvdan.cc/sh/v3/syntax"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/builtin/hygiene"
	"github.com/treemark/treemark/internal/shell"
)

// lefthookScript returns the line that starts a job's script.
func (im *importer) lefthookScript(job lefthookJob, scope lefthookScope) (string, error) {
	file := path.Join(scope.sourceDir, scope.hook, job.Script)
	entry, found := im.listing.Find(file)
	if !found {
		return "", fmt.Errorf("git does not track its script %q", file)
	}
	if job.Runner == "" && !hygiene.IsExecutable(entry) {
		return "", fmt.Errorf("its script %q has no runner, and is not executable", file)
	}
	if scope.root != "" && scope.root != "." {
		file = strings.Repeat("../", 1+strings.Count(scope.root, "/")) + file
	}
	return strings.TrimSpace(job.Runner + " " + shell.JoinWords([]string{file})), nil
}

// lefthookCommand carries over a job that has a line or a script. It returns the name of its check.
func (im *importer) lefthookCommand(name string, job lefthookJob, scope lefthookScope) (_ string, err error) {
	if job.Script != "" {
		if job.Run, err = im.lefthookScript(job, scope); err != nil {
			return "", err
		}
	}
	original := scope.fillTemplates(strings.TrimSpace(job.Run+" "+job.Args), name)
	switch {
	case scope.hook == "commit-msg":
		return "", im.addMessageHook(name, original+im.behind(scope.root, original))
	case im.isLintStaged(original) && scope.root == "" && im.importLintStaged():
		return "", nil
	}
	c := command{name: name, restages: job.StageFixed}
	c.Settings = checks.Settings{Tier: checks.Verify, SetEnv: scope.env, Timeout: job.Timeout}
	if scope.hook == "pre-push" {
		c.Tier = checks.CI
	}
	if scope.root != "." {
		c.Dir = scope.root
	}
	c.Run = withFileArguments(original)
	if template := regexp.MustCompile(`(?:^|[^$%@{])(\{[\w-]+\})`).FindStringSubmatch(c.Run); template != nil {
		return "", fmt.Errorf("it uses the template %s, which a check cannot fill in there", template[1])
	}
	takesFiles := c.Run != original
	files, err := scope.fileGlobs(c.Dir)
	switch {
	case takesFiles && err != nil:
		return "", err
	case takesFiles:
		c.Files = files
	case len(scope.globs) > 0 || c.Dir != "":
		c.triggers = files
	}
	// A command that is handed every file may judge one by another.
	if strings.Contains(original, "{all_files}") {
		c.Inputs = glob.List{"**"}
	}
	if strings.Contains(c.Run, "\n") {
		c.Run = "set +e\n" + c.Run // lefthook goes on after a line that fails.
	}
	prefix := scope.guard
	for _, variable := range sortedKeys(scope.env) {
		value := scope.env[variable]
		if !strings.Contains(value, "$") {
			continue
		}
		if !matches(`^\w+$`, variable) || matches("[\"`\\\\]|\\$\\(", value) {
			return "", fmt.Errorf("the value of %s is not plain text", variable)
		}
		prefix += fmt.Sprintf(`export %s="%s"; `, variable, value)
		delete(c.SetEnv, variable)
	}
	c.Run = prefix + c.Run
	return im.addCommand(c)
}

// fillTemplates puts in the file's own templates, and the job's name.
func (scope lefthookScope) fillTemplates(line, name string) string {
	pairs := []string{"{lefthook_job_name}", shell.JoinWords([]string{name})}
	for _, template := range sortedKeys(scope.templates) {
		pairs = append(pairs, "{"+template+"}", scope.templates[template])
	}
	switch {
	case matches(`^git ls-files( -c| --cached)?$`, scope.files):
		pairs = append(pairs, "{files}", "{all_files}")
	case matches(`^git diff(-tree|-index)? [^|;&*]*$`, scope.files) && !strings.Contains(scope.files, " -- "):
		pairs = append(pairs, "{files}", "{staged_files}")
	}
	return strings.NewReplacer(pairs...).Replace(line)
}

// withFileArguments puts "$@" for each list of files that is a word to itself.
// In a function, or once the line has changed its arguments, that would mean something else.
func withFileArguments(line string) string {
	if matches(`\b(set +--|shift)(\s|;|$)`, line) {
		return line
	}
	s := parseScript(line)
	syntax.Walk(s.file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			return false
		case *syntax.CallExpr:
			nested, found := nestedScript(node)
			if !found || len(node.Args) > 3 {
				break
			}
			if rewritten := withFileArguments(nested); rewritten != nested {
				s.replace(node.Args[2], shell.JoinWords([]string{rewritten, "sh"})+" "+allFiles)
				return false
			}
		case *syntax.Word:
			if text, _ := literal(node); matches(`^\{(staged|all|push)_files\}$`, text) {
				s.replace(node, allFiles)
			}
		}
		return true
	})
	return s.String()
}

// A lefthookCondition is one element of skip or only.
type lefthookCondition struct {
	Ref string `yaml:"ref"`
	Run string `yaml:"run"`
}

// conditionsOf returns a test for sh that holds when any of some conditions does, or "" if there is none.
// It passes over "merge" and "rebase", since a check has the same verdict in those.
func conditionsOf(list yaml.Node) (string, error) {
	var tests []string
	for _, node := range list.Content {
		var condition lefthookCondition
		switch {
		case node.Kind == yaml.ScalarNode:
		case node.Decode(&condition) == nil && condition.Run != "":
			tests = append(tests, "sh -c "+shell.JoinWords([]string{condition.Run})+" >/dev/null 2>&1")
		case matches(`^[\w./*-]+$`, condition.Ref):
			tests = append(tests, "case $(git branch --show-current) in "+condition.Ref+") true ;; *) false ;; esac")
		default:
			return "", errors.New("its condition is not a plain ref or a command")
		}
	}
	return strings.Join(tests, " || "), nil
}

// guard returns the start of a line that passes at once when lefthook would skip the job.
func (job lefthookJob) guard() (string, error) {
	skip, skipErr := conditionsOf(job.Skip)
	only, onlyErr := conditionsOf(job.Only)
	if err := cmp.Or(skipErr, onlyErr); err != nil {
		return "", err
	}
	if only == "" && !job.Only.IsZero() && job.Only.Value != "true" {
		return "", errors.New("it runs only in a merge or a rebase")
	}
	var guard string
	if skip != "" {
		guard += "if " + skip + "; then exit 0; fi; "
	}
	if only != "" {
		guard += only + " || exit 0; "
	}
	return guard, nil
}
