package adopt

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/builtin/golangci"
	"github.com/treemark/treemark/internal/builtin/hygiene"
	"github.com/treemark/treemark/internal/shell"
)

// addStandardHook maps one of the project pre-commit-hooks onto what Treemark has built in.
// It reports false if that would not refuse the same things.
func (im *importer) addStandardHook(hook preCommitHook) bool {
	options := shell.Syntax{Options: "markdown-linebreak-ext= fix|f= maxkb= branch|b= enforce-all unsafe assume-in-merge " +
		"allow-multiple-documents|multi|m"}.Parse(hook.Args)
	takes := func(flags string) bool {
		isOther := func(arg string) bool { return arg != "" && arg[0] == '-' && !matches(`^--?(`+flags+`)(=|$)`, arg) }
		return len(options.Operands) == 0 && !slices.ContainsFunc(hook.Args, isOther)
	}
	switch hook.ID {
	case "check-merge-conflict":
		im.cover(hook.ID, "the scan for conflict markers")
		return true
	case "detect-private-key":
		excluded, _ := excludedBy(hook.Exclude)
		im.draft.commit.Exclude = append(im.draft.commit.Exclude, excluded...)
		im.cover(hook.ID, "the scan for secrets")
		return true
	case "no-commit-to-branch":
		return takes("branch|b") && im.protect(options.Values("branch"))
	}

	files, err := hook.fileGlobs()
	if err != nil {
		return false
	}
	c := checks.Settings{Files: files, Tier: hook.tier}
	name, flags := fileCheckFor(hook.ID)
	switch name {
	case hygiene.TrailingWhitespace:
		c.HardBreaks = hardBreakFiles(options.Values("markdown-linebreak-ext"))
	case hygiene.LineEndings:
		if !slices.Contains([]string{"", "auto", "no", "lf"}, options.Value("fix")) {
			return false // Whether a file has CRLF in a checkout depends on git's settings there.
		}
		c.OnlyLF = options.Value("fix") == "lf"
	case hygiene.LargeFiles:
		c.MaxKB, _ = strconv.Atoi(options.Value("maxkb"))
		if options.Has("maxkb") && c.MaxKB <= 0 {
			return false
		}
	case hygiene.YAMLSyntax:
		c.MultipleDocuments = options.Has("allow-multiple-documents")
		c.SyntaxOnly = options.Has("unsafe")
	}
	// Types of its own take the place of the hook's, as when JSON is kept under another extension.
	if name == "" || !takes(flags) || strings.HasSuffix(name, "-syntax") && hook.Types != nil {
		return false
	}
	if im.draft.hasCheck(name) || !im.draft.adjust(name, "from "+hook.ID+" in "+im.file, c) {
		return false
	}
	im.draft.check(name).onlyAddedFiles = name == hygiene.LargeFiles && !options.Has("enforce-all")
	return true
}

// fileCheckFor returns the built-in check for a hook, and a pattern for the hook's flags that it has too.
func fileCheckFor(id string) (name, flags string) {
	switch id {
	case "trailing-whitespace":
		return hygiene.TrailingWhitespace, "markdown-linebreak-ext|no-markdown-linebreak-ext"
	case "mixed-line-ending":
		return hygiene.LineEndings, "fix|f"
	case "check-added-large-files":
		return hygiene.LargeFiles, "maxkb|enforce-all"
	case "check-yaml":
		return hygiene.YAMLSyntax, "allow-multiple-documents|multi|m|unsafe"
	}
	return map[string]string{
		"end-of-file-fixer":                    hygiene.FinalNewline,
		"fix-byte-order-marker":                hygiene.ByteOrderMark,
		"check-byte-order-marker":              hygiene.ByteOrderMark,
		"check-json":                           hygiene.JSONSyntax,
		"check-toml":                           hygiene.TOMLSyntax,
		"check-case-conflict":                  hygiene.CaseConflicts,
		"check-symlinks":                       hygiene.Symlinks,
		"check-executables-have-shebangs":      hygiene.Shebangs,
		"check-shebang-scripts-are-executable": hygiene.ExecutableScripts,
	}[id], ""
}

func hardBreakFiles(lists []string) (files glob.List) {
	for _, list := range lists {
		for extension := range strings.SplitSeq(list, ",") {
			if extension == "*" {
				return glob.List{"**"}
			}
			files = append(files, "**/*."+glob.Escape(strings.TrimLeft(extension, ".")))
		}
	}
	return files
}

func (im *importer) protect(branches []string) bool {
	if len(branches) == 0 {
		branches = []string{"main", "master"}
	}
	isOdd := func(branch string) bool { return !matches(`^[\w./-]+$`, branch) || strings.HasPrefix(branch, "refs/") }
	if slices.ContainsFunc(branches, isOdd) {
		return false
	}
	im.draft.commit.Protected = append(im.draft.commit.Protected, branches...)
	return true
}

// knownCommand returns the command that a hook of a well-known repository for Go runs, or "".
func knownCommand(repo preCommitRepo, hook preCommitHook) (c command, found bool) {
	var line string
	switch id := regexp.MustCompile(`(-repo)?(-mod|-pkg)?$`).ReplaceAllString(hook.ID, ""); {
	case repo.is("golangci/golangci-lint"):
		version := regexp.MustCompile(`^` + golangci.VersionPattern + `$`).FindStringSubmatch(repo.Rev)
		if version != nil {
			c.Version = "v" + version[1]
		}
		line = map[string]string{
			"golangci-lint":      "golangci-lint run --new-from-rev=HEAD",
			"golangci-lint-full": "golangci-lint run",
			"golangci-lint-fmt":  "golangci-lint fmt",
		}[hook.ID]
	case !repo.is("dnephin/pre-commit-golang") && !repo.is("tekwizely/pre-commit-golang"):
	case id == "golangci-lint":
		line = "golangci-lint run"
	case len(hook.Args) == 0 && hook.Exclude == "":
		line = map[string]string{
			"go-fmt":        "gofmt -l -w .",
			"go-vet":        "go vet ./...",
			"go-mod-tidy":   "go mod tidy",
			"go-test":       "go test ./...",
			"go-unit-tests": "go test -tags=unit -timeout=30s -short ./...",
		}[id]
	}
	c.name = hook.ID
	c.Tier = hook.tier
	c.Run = strings.TrimSpace(line + " " + shell.JoinWords(hook.Args))
	if strings.HasPrefix(line, golangci.Lint) {
		c.triggers = glob.List{"**/*.go"}
	}
	return c, line != "" && hook.Entry == ""
}
