package adopt

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/shell"
)

// A reach gathers the text of what a line goes on to run: the repository's
// scripts, make's recipes and package.json's scripts. It only reads them.
type reach struct {
	*project
	seen map[string]bool
	text strings.Builder
}

// behind returns the text that a line leads to, without the line itself or any comments.
func (p *project) behind(dir, line string) string {
	r := &reach{project: p, seen: map[string]bool{}}
	r.follow(dir, line)
	return r.text.String()
}

// add takes in a text that runs in dir, unless it has one of that name.
func (r *reach) add(dir, name string, read func() string) {
	const maxFollowed = 100
	if r.seen[dir+" "+name] || len(r.seen) > maxFollowed {
		return
	}
	r.seen[dir+" "+name] = true
	text := withoutComments(read())
	r.text.WriteString(text + "\n")
	r.follow(dir, text)
}

func (r *reach) follow(dir, text string) {
	for _, word := range regexp.MustCompile(`[\w.-]*(/[\w.-]+)+|[\w.-]+\.(sh|bash)\b`).FindAllString(text, -1) {
		file := path.Join(dir, word)
		entry, _ := r.listing.Find(file)
		if entry.Mode.Regular() && slices.Contains([]string{"", ".sh", ".bash"}, path.Ext(file)) {
			r.add(dir, file, func() string { return r.textOf(file) })
		}
	}
	makeCall := regexp.MustCompile(`(?:\bcd +([\w./-]+) *&& *)?(?:\bmake|\$[({]MAKE[)}])((?: +[\w./:=-]+)+)`)
	for _, call := range makeCall.FindAllStringSubmatch(text, -1) {
		options := shell.Syntax{Options: "directory|C="}.Parse(strings.Fields(call[2]))
		makeDir := path.Join(dir, call[1], options.Value("directory"))
		for _, target := range options.Operands {
			r.add(makeDir, "make "+target, func() string { return r.recipe(makeDir, target) })
		}
	}
	for _, call := range regexp.MustCompile(packageScriptCall).FindAllStringSubmatch(text, -1) {
		r.add(dir, "npm "+call[1], func() string { return r.packageJSON(dir).Scripts[call[1]] })
	}
}

// packageScriptCall captures the name of a script in package.json.
const packageScriptCall = `\b(?:npm|pnpm|yarn|bun)(?: +(?:run|run-script|-s|--silent))* +([\w:.-]+)`

// textOf returns "" for a file that is not in the tree or cannot be read, which then tells nothing.
func (p *project) textOf(file string) string {
	if !p.has(file) {
		return ""
	}
	_, text, _ := p.readFirst(file)
	if len(text) > maxImport {
		return ""
	}
	return text
}

// recipe returns a Makefile's rule as lines for sh, with "make NAME" for each
// prerequisite. It fills in the variables that have a plain value.
func (p *project) recipe(dir, target string) string {
	makefile := strings.ReplaceAll(p.textOf(path.Join(dir, "Makefile")), "\\\n", " ")
	const otherTargets = `(?:[\w./-]+ +)*`
	pattern := `(?m)^` + otherTargets + regexp.QuoteMeta(target) + `(?: +[\w./-]+)* *:([^=\n#][^\n#]*)?(?:#.*)?\n` +
		`((?:\t.*(?:\n|\z)|\n|#.*\n)*)`
	var lines []string
	for _, rule := range regexp.MustCompile(pattern).FindAllStringSubmatch(makefile, -1) {
		for prerequisite := range strings.FieldsSeq(rule[1]) {
			lines = append(lines, "make "+prerequisite)
		}
		for line := range strings.Lines(rule[2]) {
			if line[0] == '\t' {
				lines = append(lines, strings.TrimLeft(strings.TrimSpace(line), "@"))
			}
		}
	}
	variable := regexp.MustCompile(`\$[({]\w+[)}]`)
	valueOf := func(use string) string {
		name := strings.Trim(use, "$(){}")
		values := regexp.MustCompile(`(?m)^`+name+`\s*[:?+]*=[ \t]*([^#\n]*)`).FindAllStringSubmatch(makefile, -1)
		if len(values) != 1 || len(values[0][1]) > 200 {
			return use
		}
		return strings.TrimSpace(values[0][1])
	}
	text := variable.ReplaceAllStringFunc(strings.Join(lines, "\n"), valueOf)
	return variable.ReplaceAllStringFunc(text, valueOf) // A value may name another.
}

// A packageFile is what matters here of a package.json.
type packageFile struct {
	Scripts    map[string]string `json:"scripts"`
	LintStaged json.RawMessage   `json:"lint-staged"`
	Husky      struct {
		Hooks map[string]string `json:"hooks"`
	} `json:"husky"`
}

func (p *project) packageJSON(dir string) (file packageFile) {
	_ = json.Unmarshal([]byte(p.textOf(path.Join(dir, "package.json"))), &file) // What is sound in it is still read.
	return file
}

// carryPrograms has a snapshot hold the untracked programs that a line starts by their paths.
// It fails if one is not there either.
func (im *importer) carryPrograms(dir, text string) error {
	line, err := shell.Parse(text)
	if err != nil {
		return fmt.Errorf("it is not a line for sh: %w", err)
	}
	for _, program := range line.Uses().Programs {
		file := path.Join(dir, program)
		switch {
		case !checks.InTree(program), im.has(file), strings.Contains(file, "node_modules/"):
		case im.isOnDisk(file):
			im.draft.addCarry(file)
		default:
			return fmt.Errorf("it runs %q, which git does not track", file)
		}
	}
	return nil
}
