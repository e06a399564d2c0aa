package adopt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/builtin/golangci"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/shell"
)

func (p *project) importPreCommit(_ context.Context, d *draft) error {
	p.preCommitRunner = "prek"
	if !p.isInstalled("prek") && p.isInstalled("pre-commit") {
		p.preCommitRunner = "pre-commit"
	}
	found, err := p.runImport(d, (*importer).preCommit, "prek.toml", ".pre-commit-config.yaml", ".pre-commit-config.yml")
	if found {
		p.noteRetirement(p.preCommitRunner)
	}
	return err
}

type preCommitConfig struct {
	Files         string          `yaml:"files"`
	Exclude       string          `yaml:"exclude"`
	DefaultStages []string        `yaml:"default_stages"`
	Repos         []preCommitRepo `yaml:"repos"`
}

type preCommitRepo struct {
	Repo  string      `yaml:"repo"`
	Rev   string      `yaml:"rev"`
	Hooks []yaml.Node `yaml:"hooks"`
}

// is reports whether the repository is GitHub's OWNER/NAME, by any kind of address.
func (r preCommitRepo) is(name string) bool {
	return matches(`(?i)github\.com[:/]`+name+`(\.git)?/?$`, r.Repo)
}

type preCommitHook struct {
	ID            string   `yaml:"id"`
	Name          string   `yaml:"name"`
	Entry         string   `yaml:"entry"`
	Language      string   `yaml:"language"`
	Args          []string `yaml:"args"`
	Files         string   `yaml:"files"`
	Exclude       string   `yaml:"exclude"`
	Types         []string `yaml:"types"`
	TypesOr       []string `yaml:"types_or"`
	ExcludeTypes  []string `yaml:"exclude_types"`
	Stages        []string `yaml:"stages"`
	AlwaysRun     bool     `yaml:"always_run"`
	PassFilenames *bool    `yaml:"pass_filenames"`

	file *preCommitConfig
	tier checks.Tier
}

func (hook preCommitHook) takesFiles() bool { return hook.PassFilenames == nil || *hook.PassFilenames }

func (im *importer) preCommit(text string) error {
	var file preCommitConfig
	if err := im.decode(text, &file); err != nil {
		return err
	}
	before := len(im.draft.checks)
	for _, repo := range file.Repos {
		for _, node := range repo.Hooks {
			hook := preCommitHook{file: &file}
			err := node.Decode(&hook)
			if err == nil {
				err = im.preCommitHook(repo, hook)
			}
			im.leave(hook.ID, err)
		}
	}
	isDelegated := func(c *check) bool { return strings.HasPrefix(c.Run, im.preCommitRunner+" run ") }
	if slices.ContainsFunc(im.draft.checks[before:], isDelegated) {
		im.note(fmt.Sprintf("some checks have %s run their hook, so keep it and %s", im.preCommitRunner, im.file))
	}
	return nil
}

func (im *importer) preCommitHook(repo preCommitRepo, hook preCommitHook) error {
	stages := hook.Stages
	if len(stages) == 0 {
		stages = hook.file.DefaultStages
	}
	switch {
	case hook.ID != "commitizen-branch" && im.addMessageHook(hook.ID, hook.ID+" "+hook.Entry) == nil:
		return nil
	case len(stages) == 0, slices.Contains(stages, "pre-commit"), slices.Contains(stages, "commit"):
		hook.tier = checks.Verify
	case slices.Contains(stages, "pre-push"), slices.Contains(stages, "push"):
		hook.tier = checks.CI
	default:
		return fmt.Errorf("it runs at the stage %s, and %w", strings.Join(stages, " and "), errOtherHook)
	}
	isStandard := repo.Repo == "builtin" || repo.is("pre-commit/pre-commit-hooks")
	if isStandard && hook.Entry == "" && im.addStandardHook(hook) {
		return nil
	}
	if c, found := knownCommand(repo, hook); found {
		if c.Version == "" && repo.is("golangci/golangci-lint") {
			im.note(hook.ID + " is pinned to a commit: write that commit's release as version under its check")
		}
		_, err := im.addCommand(c)
		return err
	}
	if repo.Repo != "local" {
		return im.delegate(hook)
	}
	c, isPlain := hook.asCommand()
	if isPlain {
		_, err := im.addCommand(c)
		return err
	}
	if hook.Language == "pygrep" && im.addPygrep(hook) {
		return nil
	}
	return im.delegate(hook)
}

// asCommand translates a local hook, if it needs no environment and globs can pick its files.
func (hook preCommitHook) asCommand() (c command, isPlain bool) {
	globs, err := hook.fileGlobs()
	words, isSplit := splitWords(hook.Entry)
	isSystem := slices.Contains([]string{"system", "script", "unsupported", "unsupported_script"}, hook.Language)
	if !isSplit || !isSystem || err != nil && hook.takesFiles() {
		return c, false
	}
	if strings.HasSuffix(hook.Language, "script") && !strings.Contains(words[0], "/") {
		words[0] = "./" + words[0]
	}
	c.name = hook.ID
	c.Tier = hook.tier
	c.Run = shell.JoinWords(append(words, hook.Args...))
	switch {
	case !hook.takesFiles() && !hook.AlwaysRun:
		c.triggers = globs
	case !hook.takesFiles():
	case hook.AlwaysRun:
		return c, false // With no file to hand it, a check by file would not run.
	default:
		c.Files = globs
		c.Run += " " + allFiles
	}
	return c, true
}

// judgesProject matches the ids of well-known hooks that judge more than the files that they are handed.
const judgesProject = `(^|[-_])(go-?(vet|build|critic|sec|staticcheck|revive)|tests?|pytest|build|tidy|golangci|staticcheck` +
	`|mypy|pyright|pylint|tsc|cargo|clippy|terraform|tflint|helm|docs|buf|lock` +
	`|gitleaks|trufflehog|actionlint|zizmor)($|[-_])` +
	`|^(check-hooks-apply|check-useless-excludes|no-commit-to-branch` +
	`|forbid-(new-)?submodules|destroyed-symlinks|commitizen-branch)$`

// delegate has prek or pre-commit run a hook, since they know its repository and install its environment.
func (im *importer) delegate(hook preCommitHook) error {
	if hook.ID == "" || hook.ID[0] == '-' {
		return errors.New("it has no id to run it by")
	}
	words := []string{im.preCommitRunner, "run", hook.ID, "--config", im.file}
	if hook.tier == checks.CI {
		words = append(words, "--hook-stage", "pre-push")
	}
	c := checks.Settings{Tier: hook.tier, Run: shell.JoinWords(words)}
	about := strings.Join(append([]string{hook.ID, hook.Entry}, hook.Args...), " ") + " "
	if !hook.takesFiles() || hook.AlwaysRun || matches(judgesProject, hook.ID) || matches(judgesPackages, about) {
		c.Run += " --all-files"
	} else {
		// The runner picks among these by the hook's own patterns and types.
		globs, err := preCommitHook{Files: hook.Files, Exclude: hook.Exclude, file: hook.file}.fileGlobs()
		if err != nil {
			globs = glob.List{"**"}
		}
		c.Files = globs
		c.Inputs = append(im.settingsFiles(), im.filesNamedBy("", hook.Args)...)
		c.Run += " --files " + allFiles
	}
	if matches(`fix|fmt|format|black|sort|prettier|imports|upgrade|docs|tidy|golines|`+editsFiles, about) {
		c.Fix = c.Run + " || " + c.Run // A run that changes a file fails.
	}
	if matches(usesAdvisories+`|no-commit-to-branch|commitizen-branch`, about) {
		c.Cache = new(false)
	}
	if matches(golangci.Lint+`(-full)? `, about) {
		c.Run = ownTempDir + c.Run
	}
	added, err := im.draft.addCheck(hook.ID, "from "+im.file, c)
	if err != nil {
		return err
	}
	added.isImported = true
	added.runsGoTests = matches(`\bgo[- ](unit-)?tests?\b`, about)
	return nil
}

// addPygrep makes a rule of a hook that forbids a pattern, and reports whether it could.
func (im *importer) addPygrep(hook preCommitHook) bool {
	files, err := hook.fileGlobs()
	rule := config.Rule{Paths: files, Forbid: withoutVerbosity(strings.TrimRight(hook.Entry, "\n")), Message: hook.Name}
	for _, arg := range hook.Args {
		if arg != "-i" && arg != "--ignore-case" {
			return false
		}
		rule.Forbid = "(?i)" + rule.Forbid
	}
	return err == nil && im.draft.addRule(cmp.Or(hook.ID, hook.Name), "from "+im.file, rule) == nil
}

// splitWords splits an entry as pre-commit does: with a shell's quotes, and nothing else of a shell.
// It fails if the entry is empty, or leaves a quote open.
func splitWords(entry string) (split []string, ok bool) {
	const piece = `(?s)[^\s"'\\]+|\\.|'[^']*'|"(?:[^"\\]|\\.)*"`
	word := regexp.MustCompile(`(?:` + piece + `)+`)
	if strings.TrimSpace(entry) == "" || strings.TrimSpace(word.ReplaceAllString(entry, "")) != "" {
		return nil, false
	}
	for _, quoted := range word.FindAllString(entry, -1) {
		split = append(split, regexp.MustCompile(piece).ReplaceAllStringFunc(quoted, func(piece string) string {
			switch piece[0] {
			case '\\':
				return piece[1:]
			case '\'':
				return piece[1 : len(piece)-1]
			case '"':
				return strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(piece[1 : len(piece)-1])
			}
			return piece
		}))
	}
	return split, true
}
