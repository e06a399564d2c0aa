// Package hygiene is the small checks of files that most repositories have:
// white space, line endings, size, syntax, names and modes.
//
// They judge what git stores, and start no program. Each check is one unit,
// because a key for each file would cost more than its verdict. What is learned
// of a file's content is kept in a table, so each content is still read once.
package hygiene

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/policy/conventions"
)

// The names of the checks.
const (
	TrailingWhitespace = "trailing-whitespace"
	FinalNewline       = "final-newline"
	LineEndings        = "line-endings"
	ByteOrderMark      = "byte-order-mark"
	LargeFiles         = "large-files"
	YAMLSyntax         = "yaml-syntax"
	JSONSyntax         = "json-syntax"
	TOMLSyntax         = "toml-syntax"
	CaseConflicts      = "case-conflicts"
	Symlinks           = "symlinks"
	Shebangs           = "shebangs"
	ExecutableScripts  = "executable-scripts"
)

// version changes with any verdict, or with what the tables hold.
const version = "1"

// AnyContent stands for an object id in [checks.Settings.Old], and excuses a path whatever it holds.
const AnyContent = "*"

// A Finding is one file that breaks a check.
type Finding struct {
	File    filetree.Entry
	Line    int // 0 for the file as a whole
	Problem string
}

// A kind is one of the checks.
type kind struct {
	name, doc string
	keys      []string
	// find may also return files that the check does not cover.
	find finder
	// mend, if set, returns a file's content corrected.
	mend func(settings checks.Settings, path string, content []byte) []byte
	// exposedBy, if set, finds files that may break the check once an earlier fix has changed them.
	exposedBy finder
	// remedy is for a check without mend.
	remedy string
}

type finder func(context.Context, *Survey, checks.Settings) ([]Finding, error)

func kinds() []kind {
	return []kind{
		{name: TrailingWhitespace, doc: "No line ends in white space.", keys: []string{"hard_breaks"},
			find: inText(trailingWhitespace), mend: trimLines},
		{name: FinalNewline, doc: "Text ends in exactly one newline.",
			find: inText(finalNewline), mend: endInOneNewline, exposedBy: inText(trailingWhitespace)},
		{name: LineEndings, doc: "No file mixes line endings.", keys: []string{"only_lf"},
			find: inText(lineEndings), mend: unifyEndings},
		{name: ByteOrderMark, doc: "No file starts with UTF-8's byte order mark.",
			find: inText(byteOrderMark), mend: removeMark},
		{name: LargeFiles, doc: "No file is large.", keys: []string{"max_kb"}, find: inTraits(largeFile),
			remedy: "keep it out of git, or in Git LFS, or leave it out of files under [checks.large-files]"},
		{name: YAMLSyntax, doc: "YAML files can be loaded.", keys: []string{"multiple_documents", "syntax_only"},
			find: findBadYAML},
		{name: JSONSyntax, doc: "JSON files can be loaded.", find: findBadJSON},
		{name: TOMLSyntax, doc: "TOML files can be loaded.", find: findBadTOML},
		{name: CaseConflicts, doc: "No two names differ only in case.", find: findCaseConflicts,
			remedy: "git mv NAME OTHER"},
		{name: Symlinks, doc: "Symbolic links lead to something in the tree.", find: findBrokenSymlinks},
		{name: Shebangs, doc: "Executable text files start with #!.", find: inText(missingShebang),
			remedy: "add a #! line, or run: chmod -x FILE && git add --chmod=-x FILE"},
		{name: ExecutableScripts, doc: "Files that start with #! are executable.", find: inText(scriptNotExecutable),
			remedy: "chmod +x FILE && git add --chmod=+x FILE"},
	}
}

// Checks returns the checks. They share what they learn of a tree.
func Checks(cfg *config.Config) []checks.Check {
	shared := &surveys{}
	var all []checks.Check
	for _, k := range kinds() {
		check := checks.Check{
			Name: k.name, Doc: k.doc, Version: version, Keys: append(k.keys, "files", "old"),
			Optional: true, ReadOnly: true, NoSnapshot: true,
			Plan: func(_ context.Context, in *checks.Input) (*checks.Plan, error) { return k.plan(in, shared), nil },
		}
		if k.mend != nil {
			check.Fix = k.fixer(cfg.Checks[k.name], shared)
		}
		all = append(all, check)
	}
	return all
}

func (k kind) fixer(settings checks.Settings, shared *surveys) *checks.Fixer {
	run := func(ctx context.Context, in *checks.Input, x checks.Exec, wanted func(string) bool, r checks.Reporter) error {
		return k.fix(ctx, shared.of(in.Tree), in.Settings, x, wanted, r)
	}
	covers := func(path string) bool { return conventions.Selects(settings.Files, path) }
	return &checks.Fixer{Covers: covers, Careful: true, Run: run}
}

func (k kind) plan(in *checks.Input, shared *surveys) *checks.Plan {
	unit := &checks.Unit{Name: k.name, Inputs: append(slices.Clone(in.Shared), checks.WholeTree(in.Tree)).Sorted()}
	run := func(ctx context.Context, _ checks.Exec, units []*checks.Unit, report checks.Reporter) error {
		findings, err := k.findings(ctx, shared.of(in.Tree), in.Settings)
		if err != nil {
			return err
		}
		if len(findings) == 0 {
			checks.PassAll(report, units...)
			return nil
		}
		failure := checks.Failure{Units: units, Output: listed(findings), Remedy: k.remedy}
		if k.mend != nil {
			failure.Remedy = checks.FixCommand
		}
		report.Fail(failure)
		return nil
	}
	return &checks.Plan{Units: []*checks.Unit{unit}, Shared: in.Shared, Run: run, Instant: true}
}

// Findings returns the files that break the check with a name. It returns none for any other name.
func (s *Survey) Findings(ctx context.Context, name string, settings checks.Settings) ([]Finding, error) {
	for _, k := range kinds() {
		if k.name == name {
			return k.findings(ctx, s, settings)
		}
	}
	return nil, nil
}

func (k kind) findings(ctx context.Context, s *Survey, settings checks.Settings) ([]Finding, error) {
	findings, err := k.find(ctx, s, settings)
	return slices.DeleteFunc(findings, func(f Finding) bool {
		return !conventions.Selects(settings.Files, f.File.Path) || isOld(settings, f.File)
	}), err
}

func isOld(settings checks.Settings, file filetree.Entry) bool {
	id, isListed := settings.Old[file.Path]
	return isListed && (id == AnyContent || strings.HasPrefix(file.ID, id))
}

// maxListed is how many findings a failure names.
const maxListed = 200

func listed(findings []Finding) string {
	var text strings.Builder
	for _, f := range findings[:min(len(findings), maxListed)] {
		fmt.Fprintf(&text, "%s:%d: %s\n", plaintext.QuoteIfUnsafe(f.File.Path), max(f.Line, 1), f.Problem)
	}
	if more := len(findings) - maxListed; more > 0 {
		fmt.Fprintf(&text, "and %d more\n", more)
	}
	return text.String()
}
