package adopt

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/classify"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/shell"
)

// An importer carries the hooks of one other manager's file into a draft.
type importer struct {
	file  string
	draft *draft
	*project
	// left says what was not carried over, and why.
	left []string
}

// maxImport is far above any real configuration.
const maxImport = 1 << 20

// runImport reads the first of the named files that exists.
func (p *project) runImport(d *draft, manager string, read func(*importer, string) error, names ...string) error {
	name, text, err := p.readFirst(names...)
	if name == "" || err != nil {
		return err
	}
	im := &importer{file: name, draft: d, project: p}
	if len(text) > maxImport {
		err = errors.New("it is larger than 1 MiB")
	} else {
		err = read(im, text)
	}
	if err != nil {
		return fmt.Errorf("%s cannot be read: %s. Correct it, or create an empty %s to start without it", name, yamlProblem(err), config.FileName)
	}
	if len(im.left) > 0 {
		p.note("not carried over from " + name + ":\n  " + strings.Join(im.left, "\n  "))
	}
	p.note(fmt.Sprintf("if %s's git hooks are installed, they still run. To retire it, run: treemark uninstall && %[1]s uninstall && treemark install", manager))
	return nil
}

func yamlProblem(err error) string {
	return plaintext.QuoteIfUnsafe(strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: ")), " "))
}

// leave lists something as not carried over, if there is a reason.
func (im *importer) leave(what string, reason error) {
	if reason != nil {
		im.left = append(im.left, plaintext.QuoteIfUnsafe(what)+": "+yamlProblem(reason))
	}
}

// addCommand refuses a command that would not mean the same in a snapshot.
// Triggers are the paths whose change started it, if it is not handed them.
func (im *importer) addCommand(name string, c checks.Settings, triggers glob.List) error {
	if c.Dir != "" && !im.has(c.Dir) {
		return fmt.Errorf("the tree has no directory %q", c.Dir)
	}
	if use := useOfCheckout(c.Run); use != "" {
		return fmt.Errorf("it uses %s, %s", use, noCheckout)
	}
	if line, err := shell.Parse(c.Run); err == nil { // addCheck explains the error.
		if err := im.inspectScripts(c.Dir, line); err != nil {
			return err
		}
	}
	// A push of docs alone would otherwise skip it.
	if c.Tier == checks.CI && c.Files == nil && slices.ContainsFunc(im.matching(triggers), glob.List(classify.DefaultDocs().Include).Match) {
		c.When = []string{classify.Code, classify.Docs}
	}
	if regexp.MustCompile(`\s(-w|--write(-changes)?|--fix)(\s|$)`).MatchString(c.Run) {
		c.Fix = c.Run
	}
	return im.draft.addCheck(name, "from "+im.file, c)
}

const noCheckout = "and a check sees a whole tree, with nothing staged and no branch"

// useOfCheckout finds in a script what asks about the index or the branch. In a
// snapshot that would pass whatever the commit holds.
func useOfCheckout(script string) string {
	script = regexp.MustCompile(`(?m)^\s*#.*`).ReplaceAllString(script, "")
	return regexp.MustCompile(`--(cached|staged|abbrev-ref)\b|@\{(u|upstream|push)\}|\bPRE_COMMIT_\w+` +
		`|\bgit +(add|stash|update-index|diff-index|diff( +-\S+)* +HEAD|branch|symbolic-ref)\b` +
		`|\b(lint-staged|pretty-quick|gitleaks protect|git.secrets|pre-commit run|lefthook run|treemark)\b`).FindString(script)
}

// inspectScripts looks into the repository's scripts that a line starts.
func (im *importer) inspectScripts(dir string, line *shell.Line) error {
	for _, word := range line.Uses().Words {
		file := path.Join(dir, word)
		started := slices.Contains(line.Uses().Programs, word) && strings.Contains(word, "/") && !path.IsAbs(word)
		switch entry, tracked := im.listing.Find(file); {
		case started && !tracked && !strings.Contains(file, "node_modules/"):
			return fmt.Errorf("it runs %q, which git does not track", file)
		case entry.Mode.Regular() && (started || glob.Exactly("**/*.{sh,bash}", file)):
			_, script, err := im.readFirst(file)
			if err != nil {
				return err
			}
			if use := useOfCheckout(script); use != "" {
				return fmt.Errorf("%q uses %s, %s", file, use, noCheckout)
			}
		}
	}
	return nil
}

// words is a YAML value that may be one string or a list of them.
type words []string

func (w *words) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*w = words{node.Value}
		return nil
	}
	return node.Decode((*[]string)(w))
}
