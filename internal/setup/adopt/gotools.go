package adopt

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/golang/gosrc"
)

// plainLine returns the one line that a command comes down to, through `sh -c` or a make target, with single spaces.
func (im *importer) plainLine(c command) string {
	line := c.Run
	s := parseScript(line)
	switch words := slices.DeleteFunc(s.onlyCall(), func(word string) bool { return word == "-s" }); {
	case len(words) == 2 && words[0] == "make":
		line = regexp.MustCompile(`(?m)^echo [^;&|>$]*$`).ReplaceAllString(im.recipe(c.Dir, words[1]), "")
	case len(words) == 3:
		if nested, found := nestedScript(s.calls()[0]); found {
			line = nested
		}
	}
	if strings.Contains(strings.TrimSpace(line), "\n") {
		return ""
	}
	return strings.Join(strings.Fields(line), " ")
}

// asGoCheck returns the built-in Go check that does a command's work, having adjusted it, or "".
func (im *importer) asGoCheck(c command) string {
	if !slices.Contains(gosrc.ModuleDirs(im.listing), c.WorkDir()) || len(c.SetEnv) > 0 {
		return ""
	}
	const (
		gofmt    = `gofmt( -[lwdse])+ ("\$@"|\.)`
		testFlag = ` (-race|-v|-count[= ]1|-cover|-failfast|-timeout[= ]\w+|-shuffle=on|\./\.\.\.)`
	)
	line := im.plainLine(c)
	var name string
	wanted := checks.Settings{Tier: cmp.Or(c.Tier, checks.Verify)}
	switch {
	case matches(`^(`+gofmt+`( && git add "\$@")?|test -z "\$\(`+gofmt+`\)"|go fmt \./\.\.\.)$`, line):
		name = "fmt"
		if strings.Contains(line, " -s ") {
			wanted.Flags = []string{"-s"}
		}
	case matches(`^go vet( \./\.\.\.| \.)?$`, line):
		name = "vet"
	case matches(`^go mod tidy( -v| -diff)?( && git diff --(exit-code|quiet)( --| go\.mod| go\.sum)*)?$`, line):
		name = "tidy"
	case matches(`^go test(`+testFlag+`)+$`, line) && strings.Contains(line, "./..."):
		name = "test"
		for _, flag := range regexp.MustCompile(`-race|-timeout[= ]\w+|-shuffle=on`).FindAllString(line, -1) {
			wanted.Flags = append(wanted.Flags, strings.Replace(flag, " ", "=", 1))
		}
	default:
		return ""
	}
	if !im.draft.adjust(name, "from "+im.file, wanted) {
		return ""
	}
	im.cover(c.name, "the check "+name)
	return name
}
