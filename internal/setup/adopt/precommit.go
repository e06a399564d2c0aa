package adopt

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/config"
)

func (p *project) importPreCommit(_ context.Context, d *draft) error {
	return p.runImport(d, "pre-commit", (*importer).preCommit, ".pre-commit-config.yaml", ".pre-commit-config.yml")
}

type preCommitConfig struct {
	Files         string   `yaml:"files"`
	Exclude       string   `yaml:"exclude"`
	DefaultStages []string `yaml:"default_stages"`
	Repos         []struct {
		Repo  string      `yaml:"repo"`
		Hooks []yaml.Node `yaml:"hooks"`
	} `yaml:"repos"`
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
}

func (im *importer) preCommit(text string) error {
	var file preCommitConfig
	if err := yaml.Unmarshal([]byte(text), &file); err != nil {
		return err
	}
	var foreign []string
	for _, repo := range file.Repos {
		for _, node := range repo.Hooks {
			var hook preCommitHook
			err := node.Decode(&hook)
			if repo.Repo != "local" {
				foreign = append(foreign, hook.ID)
				continue
			}
			if err == nil {
				err = im.preCommitHook(hook, &file)
			}
			im.leave(hook.ID, err)
		}
	}
	if foreign != nil {
		im.leave(strings.Join(foreign, ", "), errors.New("only local hooks are imported"))
	}
	return nil
}

func (im *importer) preCommitHook(hook preCommitHook, file *preCommitConfig) (err error) {
	stages := hook.Stages
	if len(stages) == 0 {
		stages = file.DefaultStages
	}
	var c checks.Settings
	switch {
	case len(stages) == 0, slices.Contains(stages, "pre-commit"), slices.Contains(stages, "commit"):
	case slices.Contains(stages, "pre-push"), slices.Contains(stages, "push"):
		c.Tier = checks.CI
	default:
		return fmt.Errorf("it runs at the stage %s", strings.Join(stages, " and "))
	}
	if !slices.Contains([]string{"system", "script", "unsupported", "unsupported_script", "pygrep"}, hook.Language) {
		return fmt.Errorf("its language, %q, is not a plain command", hook.Language)
	}
	// With no files passed, the patterns say only when to run, not what the command reads.
	globs, err := hook.fileGlobs(file)
	switch passes := hook.PassFilenames == nil || *hook.PassFilenames; {
	case passes && err != nil:
		return err
	case hook.Language == "pygrep":
		return im.pygrep(hook, globs)
	case passes && !hook.AlwaysRun:
		c.Files = globs
	case passes && len(im.matching(globs)) > 0:
		c.Files, c.Inputs = globs, glob.List{"**"}
	}
	if slices.Equal(globs, glob.List{"**"}) {
		globs = nil // It names no docs in particular.
	}
	command, err := splitWords(hook.Entry)
	if err != nil {
		return err
	}
	if strings.HasSuffix(hook.Language, "script") && !strings.Contains(command[0], "/") {
		command[0] = "./" + command[0]
	}
	for i, word := range append(command, hook.Args...) {
		if !regexp.MustCompile(`^[\w@%+=:,./-]+$`).MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		if i > 0 {
			c.Run += " "
		}
		c.Run += word
	}
	return im.addCommand(hook.ID, c, globs)
}

// pygrep hooks forbid a pattern, as a rule does.
func (im *importer) pygrep(hook preCommitHook, files glob.List) error {
	rule := config.Rule{Paths: files, Forbid: withoutVerbosity(strings.TrimRight(hook.Entry, "\n")), Message: hook.Name}
	for _, arg := range hook.Args {
		if arg != "-i" && arg != "--ignore-case" {
			return fmt.Errorf("it passes %s to pygrep", arg)
		}
		rule.Forbid = "(?i)" + rule.Forbid
	}
	return im.draft.addRule(hook.ID, "from "+im.file, rule)
}

// splitWords splits an entry as pre-commit does: with a shell's quotes, and nothing else of a shell.
func splitWords(entry string) (split []string, err error) {
	const piece = `(?s)[^\s"'\\]+|\\.|'[^']*'|"(?:[^"\\]|\\.)*"`
	word := regexp.MustCompile(`(?:` + piece + `)+`)
	if strings.TrimSpace(entry) == "" || strings.TrimSpace(word.ReplaceAllString(entry, "")) != "" {
		return nil, errors.New("its entry is empty, or leaves a quote open")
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
	return split, nil
}
