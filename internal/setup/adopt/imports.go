package adopt

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/plaintext"
)

// An importer carries the hooks of one other manager's file into a draft.
type importer struct {
	file  string
	draft *draft
	*project
	// left says what was not carried over, and why. covered says what Treemark does anyway, and by what.
	left, covered []string
}

// maxImport is far above any real configuration.
const maxImport = 1 << 20

// runImport reads the first of the named files that exists, and reports whether there is one.
func (p *project) runImport(d *draft, read func(*importer, string) error, names ...string) (bool, error) {
	name, text, err := p.readFirst(names...)
	if name == "" || err != nil {
		return false, err
	}
	im := &importer{file: name, draft: d, project: p}
	if len(text) > maxImport {
		err = errors.New("it is larger than 1 MiB")
	} else {
		err = read(im, text)
	}
	if err != nil {
		return false, fmt.Errorf("%s cannot be read: %s. Correct it, or create an empty %s to start without it",
			name, oneLine(err), config.FileName)
	}
	if len(im.covered) > 0 {
		p.note("Treemark covers these of " + name + " anyway:\n  " + strings.Join(im.covered, "\n  "))
	}
	if len(im.left) > 0 {
		p.note("not carried over from " + name + ":\n  " + strings.Join(im.left, "\n  "))
	}
	return true, nil
}

// noteRetirement says how to remove the hooks of a manager that has an uninstall command.
func (p *project) noteRetirement(manager string) {
	p.note(fmt.Sprintf("if %s's git hooks are installed, they still run. "+
		"To retire them, run: treemark uninstall && %[1]s uninstall && treemark install", manager))
}

// decode reads the importer's file, which is YAML, JSON or TOML. A fault in it names its line.
func (im *importer) decode(text string, into any) error {
	if strings.HasSuffix(im.file, ".toml") {
		var document map[string]any
		if err := toml.Unmarshal([]byte(text), &document); err != nil {
			if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
				line, _ := fault.Position()
				return fmt.Errorf("line %d: %w", line, err)
			}
			return err
		}
		converted, err := yaml.Marshal(document)
		return errors.Join(err, yaml.Unmarshal(converted, into))
	}
	// Decoded whole first, since only then does the library refuse aliases that loop or explode.
	parse := func(text string) error { return yaml.Unmarshal([]byte(text), new(any)) }
	if err := parse(text); err != nil {
		line, problem := plaintext.YAMLFault(text, err, parse)
		return fmt.Errorf("line %d: %s", line, problem)
	}
	return yaml.Unmarshal([]byte(text), into)
}

func oneLine(err error) string {
	return plaintext.QuoteIfUnsafe(strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: ")), " "))
}

// leave lists something as not carried over, if there is a reason.
func (im *importer) leave(what string, reason error) {
	if reason != nil {
		im.left = append(im.left, plaintext.QuoteIfUnsafe(what)+": "+oneLine(reason))
	}
}

// cover lists a hook whose work a part of Treemark does.
func (im *importer) cover(hook, by string) {
	line := plaintext.QuoteIfUnsafe(hook) + ": by " + by
	if !slices.Contains(im.covered, line) {
		im.covered = append(im.covered, line)
	}
}

// errOtherHook is for the hooks that run neither before a commit nor before a push.
var errOtherHook = errors.New("only pre-commit and pre-push become checks")

// addMessageHook carries over a commit-msg hook, if its command or its id is that of a linter of conventional commits.
func (im *importer) addMessageHook(name, command string) error {
	if !matches(`\b(commitlint|commitizen|cz +check|conventional-pre-commit|cog +verify|convco +check)\b`, command) {
		return errOtherHook
	}
	for _, file := range im.matching(glob.List{"{.commitlintrc,.commitlintrc.*,commitlint.config.*}"}) {
		if strings.Contains(command, "commitlint") && !strings.Contains(im.textOf(file), "conventional") {
			return fmt.Errorf("%s has rules of its own, and %w", file, errOtherHook)
		}
	}
	im.draft.commit.Conventional = true
	im.cover(name, "conventional in [commit], which judges the subject's form and none of that tool's other rules")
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
