package adopt

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/builtin/golangci"
	"github.com/treemark/treemark/internal/config"
)

// A command is one hook of any manager's, as a line for sh.
type command struct {
	name string
	// Settings.Run says "$@" where it takes Settings.Files.
	checks.Settings
	// triggers lists the files whose change started it, if it was not handed them.
	triggers glob.List
	// restages means that the manager commits what the command changes.
	restages bool
}

// What a command, or the text behind it, may show.
const (
	usesBranch = `--abbrev-ref\b|@\{(u|upstream|push)\}|\bgit +(branch|symbolic-ref)\b`
	// Only a push has history to judge that is new.
	usesHistory = `\bgit +(log|rev-list)\b|\b(gitleaks +(git|detect)|trufflehog +git|commitlint)\b`
	// The verdicts of these change with what a server says today.
	usesAdvisories = `\b(govulncheck|osv-scanner|nancy|trivy|grype|snyk|pip-audit|safety +(scan|check))\b` +
		`|\b(npm|pnpm|yarn|bun|cargo|composer)[ -](audit|outdated|deny)\b|\bgo +list +(-m +)?-u\b`
	usesNetwork = usesAdvisories + `|\b(lychee|markdown-link-check)\b|\bgo +run +\S+@latest`
	// These judge one file by others.
	judgesPackages = `\b(golangci-lint\S* +run|go +(vet|test|build)|staticcheck|tsc|mypy)\b`
	editsFiles     = `\s(-w|--write(-changes)?|--(auto)?fix)(\s|$)|\bgo +fmt\b|\bgolangci-lint\S* +fmt\b|\bgit +add\b`
	cannotRun      = `\bgit +stash\b|\bPRE_COMMIT_(FROM|TO|REMOTE|LOCAL)_\w+|\b(lefthook +run|treemark +[a-z]+)\b`
)

// addCommand carries a command over, as a built-in check if it is one's work. It returns the check's name.
func (im *importer) addCommand(c command) (string, error) {
	if c.Dir != "" && !im.has(c.Dir) {
		return "", fmt.Errorf("the tree has no directory %q", c.Dir)
	}
	im.draft.fixOnCommit = im.draft.fixOnCommit || c.restages && c.Tier != checks.CI
	c.takeWholePackages()
	if name := cmp.Or(im.asGoCheck(c), im.asGolangci(c)); name != "" {
		return name, nil
	}
	if err := im.carryPrograms(c.Dir, c.Run); err != nil {
		return "", err
	}
	behind := im.behind(c.Dir, c.Run)
	all := withoutComments(c.Run) + "\n" + behind
	if use := regexp.MustCompile(cannotRun).FindString(all); use != "" {
		return "", fmt.Errorf("it uses %s, which a check cannot", use)
	}
	if c.restages || matches(editsFiles, c.Run) {
		c.Fix = c.Run
	}
	im.fitGolangci(&c, behind)
	c.Run = withoutStaging(c.Run)
	c.Fix = withoutStaging(c.Fix)
	// A link checker that is handed the changed files never looked at the others again either.
	asksServer := matches(usesNetwork, all) && (c.Files == nil || c.Inputs != nil || matches(usesAdvisories, all))
	if asksServer || matches(usesBranch, all) || c.Tier == checks.CI && matches(usesHistory, all) {
		c.Cache = new(false)
	}
	switch {
	case c.Files != nil && matches(judgesPackages, all):
		c.Inputs = glob.List{"**"}
	case c.Files != nil && c.Inputs == nil:
		c.Inputs = im.settingsFiles()
	}
	im.applyTriggers(&c, all)
	added, err := im.draft.addCheck(c.name, "from "+im.file, c.Settings)
	if err != nil {
		return "", err
	}
	added.isImported = true
	added.runsGoTests = matches(`\bgo +test\b|\bgotestsum\b`, all)
	return added.name, nil
}

// withoutStaging leaves out `git add`: a check that changes a file fails, and `treemark fix` stages nothing.
func withoutStaging(line string) string {
	s := parseScript(line)
	for _, call := range s.calls() {
		for i := range len(call.Args) - 1 {
			switch {
			case call.Args[i].Lit() != "git" || call.Args[i+1].Lit() != "add":
			case i == 0 && !strings.Contains(s.source(call), "$@"):
				s.replace(call, "true")
			case i == 0, call.Args[0].Lit() == "xargs":
				s.replace(call.Args[i], "true")
				s.removeArgument(call, i+1)
			}
		}
	}
	return s.String()
}

// takeWholePackages stops handing files to Go's tools, which refuse those of several packages.
func (c *command) takeWholePackages() {
	s := parseScript(c.Run)
	for _, call := range s.calls() {
		isGo := matches(`^(go +(vet|test|build)|staticcheck) `, s.source(call))
		if !isGo && golangciIn(s, call, "run") < 0 {
			continue
		}
		for _, arg := range call.Args {
			if s.source(arg) == allFiles {
				s.replace(arg, "./...")
			}
		}
	}
	if len(s.changes) == 0 {
		return
	}
	c.Run = s.String()
	if !strings.Contains(c.Run, "$@") {
		c.triggers = c.Files
		c.Files = nil
		c.Inputs = nil
	}
}

// applyTriggers has a command that takes no files run again only for those
// that started it, and for those that are likely to hold its settings.
func (im *importer) applyTriggers(c *command, text string) {
	if c.Files != nil || c.Inputs != nil || c.triggers == nil {
		return
	}
	c.Inputs = im.inputsFor(c.triggers, text)
	if len(im.matching(c.triggers)) == 0 {
		// It has never had cause to run here, and may not be able to. A check by file waits for its first file.
		c.Files = c.triggers
		c.Run = ": " + allFiles + "; " + c.Run
		if c.Fix != "" {
			c.Fix = ": " + allFiles + "; " + c.Fix
		}
		if c.Inputs == nil {
			c.Inputs = glob.List{"**"}
		}
	}
}

// inputsFor returns nil for the whole tree.
func (im *importer) inputsFor(triggers glob.List, text string) glob.List {
	inputs := slices.DeleteFunc(slices.Clone(triggers), func(pattern string) bool { return pattern[0] == '!' })
	if len(inputs) == 0 || slices.Contains(inputs, "**") || matches(`\bgo +(test|generate|run +\.)|\bgotestsum\b`, text) {
		return nil // Tests and generators may read anything.
	}
	if matches(`\bgo\b|\bstaticcheck\b|`+golangci.Lint, text) {
		inputs = append(inputs, "**/*.go", "**/go.{mod,sum,work}")
	}
	inputs = append(inputs, im.settingsFiles()...)
	slices.Sort(inputs)
	return slices.Compact(inputs)
}

// settingsFiles returns globs for where the tools of this repository are likely to keep their settings.
func (p *project) settingsFiles() glob.List {
	files := glob.List{"**/.*"}
	if len(p.matching(files)) == 0 {
		files = append(files, config.FileName) // Inputs that match nothing draw a warning.
	}
	for _, pattern := range []string{
		".config", "**/Makefile", "**/*.mk", "**/{package,tsconfig*,biome}.json", "**/*.config.*",
		"**/{pyproject,ruff,typos,_typos,mise}.toml", "**/{setup.cfg,tox.ini,staticcheck.conf}",
	} {
		if len(p.matching(glob.List{pattern})) > 0 {
			files = append(files, pattern)
		}
	}
	return files
}

// filesNamedBy returns globs for the tracked files that arguments such as --config=FILE name.
func (p *project) filesNamedBy(dir string, args []string) (files glob.List) {
	for _, arg := range args {
		file := path.Join(dir, arg[strings.LastIndexByte(arg, '=')+1:])
		if entry, _ := p.listing.Find(file); entry.Mode.Regular() {
			files = append(files, glob.Escape(file))
		}
	}
	return files
}
