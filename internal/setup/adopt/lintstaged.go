package adopt

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/shell"
)

// isLintStaged reports whether a line starts lint-staged with its usual configuration, and nothing else.
func (im *importer) isLintStaged(line string) bool {
	const call = `^((npx|bunx|pnpm|yarn|npm|bun)( (exec|run|dlx|x|-\S*))* |(\./)?node_modules/\.bin/)?lint-staged` +
		`( (--verbose|--quiet|-q|--relative|--no-stash|--allow-empty|--concurrent[= ]\w+))*$`
	line = strings.TrimSpace(line)
	if script := regexp.MustCompile(`^` + packageScriptCall + `$`).FindStringSubmatch(line); script != nil {
		if text, found := im.packageJSON(".").Scripts[script[1]]; found {
			line = text
		}
	}
	return matches(call, line)
}

// importLintStaged makes a check of each of lint-staged's commands. It reports false, and adds
// nothing, unless all its configuration is plain. lint-staged itself can then be the check.
func (im *importer) importLintStaged() bool {
	var tasks map[string]words
	if yaml.Unmarshal([]byte(im.lintStagedConfig()), &tasks) != nil || len(tasks) == 0 {
		return false
	}
	var commands []command
	for _, pattern := range sortedKeys(tasks) {
		files := strings.TrimPrefix(pattern, "./")
		if !strings.Contains(pattern, "/") {
			files = "**/" + pattern
		}
		files = regexp.MustCompile(`@?\([\w.|-]+\)`).ReplaceAllStringFunc(files, func(choices string) string {
			return "{" + strings.ReplaceAll(strings.Trim(choices, "@()"), "|", ",") + "}"
		})
		if strings.ContainsAny(files, "!()+") || strings.Contains(files, "?{") || glob.Problem(files) != "" {
			return false
		}
		for _, task := range tasks[pattern] {
			argv, isSplit := splitWords(task)
			if !isSplit {
				return false
			}
			run := shell.JoinWords(argv) + " " + allFiles
			settings := checks.Settings{Run: run, Files: glob.List{files}, Tier: checks.Verify}
			name := slices.DeleteFunc(firstWords(task), func(word string) bool { return word == "npx" || word[0] == '-' })
			if task != "git add" {
				commands = append(commands, command{name: strings.Join(name, " "), Settings: settings, restages: true})
			}
		}
	}
	for _, c := range commands {
		im.addNodeCommand(c)
	}
	return true
}

// lintStagedConfig returns the configuration as YAML, or "" unless there is just one, at the root, that is plain data.
func (im *importer) lintStagedConfig() string {
	var configs []string
	for _, file := range im.matching(glob.List{"**/{.lintstagedrc,.lintstagedrc.*,lint-staged.config.*,package.json}"}) {
		text := im.textOf(file)
		switch {
		case path.Base(file) == "package.json":
			text = string(im.packageJSON(path.Dir(file)).LintStaged)
		case matches(`\.[cm]?[jt]s$`, file):
			// An object of strings and lists reads the same as YAML.
			bare := regexp.MustCompile(`(?m)^\s*//.*|(?s:^/\*.*?\*/)`).ReplaceAllString(text, "")
			object := regexp.MustCompile(`^\s*(?:export default|module\.exports =)\s*` +
				`(\{(?:'[^'\\]*'|"[^"]*"|[\s:,\[\]])*\});?\s*$`)
			match := object.FindStringSubmatch(bare)
			if match == nil {
				return ""
			}
			text = match[1]
		}
		if text != "" && path.Dir(file) != "." {
			return ""
		}
		if text != "" {
			configs = append(configs, text)
		}
	}
	if len(configs) != 1 {
		return ""
	}
	return configs[0]
}
