package adopt

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/shell"
)

// An importer carries the hooks of one other manager's file into a draft.
type importer struct {
	file  string
	draft *draft
	// has reports whether the tree has a path.
	has func(path string) bool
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
	im := &importer{file: name, draft: d, has: p.has}
	if err = errors.New("it is larger than 1 MiB"); len(text) <= maxImport {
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
	return shell.Plain(strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: ")), " "))
}

// leave lists something as not carried over, if there is a reason.
func (im *importer) leave(what string, reason error) {
	if reason != nil {
		im.left = append(im.left, shell.Plain(what)+": "+yamlProblem(reason))
	}
}

// addCommand refuses a command that would not mean the same in a snapshot.
func (im *importer) addCommand(name string, c config.Check, rewrites bool) error {
	// Nothing is staged there, so these would pass whatever the commit holds.
	if use := regexp.MustCompile(`--(cached|staged)\b|\bgit\s+(add|stash|update-index)\b|\b(lint-staged|pretty-quick|gitleaks protect|git-secrets|pre-commit run|lefthook run|treemark)\b|\bPRE_COMMIT_\w+`).FindString(c.Run); use != "" {
		return fmt.Errorf("it uses %s, and a check runs on a whole tree with nothing staged", use)
	}
	if c.Dir != "" && !im.has(c.Dir) {
		return fmt.Errorf("the tree has no directory %q", c.Dir)
	}
	if line, err := shell.Parse(c.Run); err == nil {
		for _, program := range line.Programs {
			if file := path.Join(c.Dir, program); strings.Contains(program, "/") && !path.IsAbs(program) && !im.has(file) && !strings.Contains(file, "node_modules/") {
				return fmt.Errorf("it runs %q, which git does not track", file)
			}
		}
	}
	if rewrites || regexp.MustCompile(`\s(-w|--write(-changes)?|--fix)(\s|$)`).MatchString(c.Run) {
		c.Fix = c.Run
	}
	return im.draft.addCheck(name, "from "+im.file, c)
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
