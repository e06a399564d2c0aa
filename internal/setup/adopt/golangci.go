package adopt

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/builtin/golangci"
	"github.com/treemark/treemark/internal/golang/gosrc"
	"github.com/treemark/treemark/internal/shell"
)

// findGolangciPins reads the pin of each module, and the version in the repository's own workflows.
func (p *project) findGolangciPins(ctx context.Context, _ *draft) error {
	p.pins = map[string]golangci.Pin{}
	for _, dir := range append(gosrc.ModuleDirs(p.listing), ".") {
		pin, err := golangci.FindPin(ctx, p.Objects(), p.listing, dir)
		if err != nil {
			return err
		}
		p.pins[dir] = pin
	}
	// The step's own keys are indented, and none starts with a dash.
	step := regexp.MustCompile(`golangci/golangci-lint-action@.*\n(?: +[^ \n-].*\n)*? +version: *["']?` +
		golangci.VersionPattern)
	for _, workflow := range p.matching(glob.List{".github/workflows/*.{yml,yaml}"}) {
		if match := step.FindStringSubmatch(p.textOf(workflow)); match != nil {
			p.workflowGolangci = "v" + match[1]
		}
	}
	return nil
}

// golangciVersion returns the version for treemark.toml, which is none if the check finds the pin itself.
func (p *project) golangciVersion(c checks.Settings) string {
	if c.Version != "" || p.pins[c.WorkDir()] != (golangci.Pin{}) {
		return c.Version
	}
	return p.workflowGolangci
}

func (p *project) golangciPin(c checks.Settings) golangci.Pin {
	if version := p.golangciVersion(c); version != "" {
		return golangci.Pin{Version: version}
	}
	return p.pins[c.WorkDir()]
}

// golangciIn returns which of a call's words is golangci-lint, by any path or version, with a subcommand after it, or -1.
func golangciIn(s *script, call *syntax.CallExpr, subcommand string) int {
	if slices.Contains([]string{"echo", "printf"}, call.Args[0].Lit()) {
		return -1
	}
	for i := range len(call.Args) - 1 {
		if call.Args[i+1].Lit() == subcommand && matches(`(^|/)"?golangci-lint(@[^/]+|\.exe)?"?$`, s.source(call.Args[i])) {
			return i
		}
	}
	return -1
}

// isNeedlessFlag knows the arguments that the built-in check supplies itself.
func isNeedlessFlag(arg string) bool {
	return matches(`^(--fix(=true)?|--diff|-d|--allow-(parallel|serial)-runners|\./\.\.\.)$`, arg)
}

// asGolangci returns the built-in check that a plain call of golangci-lint has become, or "".
func (im *importer) asGolangci(c command) string {
	line := strings.TrimSuffix(im.plainLine(c), " "+allFiles)
	// A copy that some set-up step has yet to install, as in bin, gives way to the pinned one.
	program, args, _ := strings.Cut(line, " ")
	if matches(`^[\w.][\w./-]*/golangci-lint$`, program) && !im.isOnDisk(path.Join(c.Dir, program)) {
		line = golangci.Lint + " " + args
	}
	call := regexp.MustCompile(`^(?:go tool |go run \S+/cmd/)?golangci-lint(?:@` + golangci.VersionPattern +
		`)? (run|fmt)( .*)?$`)
	match := call.FindStringSubmatch(line)
	if match == nil || strings.HasPrefix(line, "go run") && match[1] == "" {
		return "" // Without a version, `go run` takes the one that go.mod requires.
	}
	words := parseScript(match[2] + match[3]).onlyCall()
	if words == nil {
		return ""
	}
	wanted := c.Settings
	wanted.Run = ""
	wanted.Files = nil
	wanted.Flags = slices.DeleteFunc(words[1:], isNeedlessFlag)
	if match[1] != "" {
		wanted.Version = "v" + match[1]
	}
	wanted.Version = im.golangciVersion(wanted)
	wanted.Inputs = im.inputsFor(append(c.triggers, c.Files...), line)
	if wanted.Inputs != nil {
		wanted.Inputs = append(wanted.Inputs, im.filesNamedBy(c.Dir, wanted.Flags)...)
	}
	name := golangci.Lint
	if match[2] == "fmt" {
		name = golangci.Format
	}
	if !im.draft.adjust(name, "from "+im.file, wanted) {
		return ""
	}
	return name
}

// ownTempDir hides the lock of a golangci-lint whose flags are out of reach. The lock is in TMPDIR.
const ownTempDir = `TMPDIR=$(mktemp -d) || exit; export TMPDIR; trap 'rm -rf "$TMPDIR"' EXIT; `

// fitGolangci does for a longer line what the built-in check does. Behind is the text that the line leads to.
func (im *importer) fitGolangci(c *command, behind string) {
	program := im.golangciPin(c.Settings).Program()
	c.Version = ""
	run := rewriteGolangci(c.Run, program, "")
	if matches(`golangci-lint\S* +run\b`, c.Run) {
		c.Fix = rewriteGolangci(c.Run, program, " --fix --issues-exit-code=0")
	} else if c.Fix != "" {
		c.Fix = run
	}
	c.Run = run
	if matches(`(?i)golangci.?lint\S* +run\b`, behind) && !strings.Contains(behind, golangci.NoLock) {
		c.Run = ownTempDir + c.Run
		if c.Fix != "" {
			c.Fix = ownTempDir + c.Fix
		}
	}
}

// rewriteGolangci has each `golangci-lint run` of a line take no lock, and have these flags in place of --fix.
// Program takes the place of the linter's bare name.
func rewriteGolangci(line, program, flags string) string {
	s := parseScript(line)
	for _, call := range s.calls() {
		if nested, found := nestedScript(call); found {
			if rewritten := rewriteGolangci(nested, program, flags); rewritten != nested {
				s.replace(call.Args[2], shell.JoinWords([]string{rewritten}))
			}
			continue
		}
		at := golangciIn(s, call, "run")
		isBare := call.Args[0].Lit() == golangci.Lint
		if isBare && (at == 0 || golangciIn(s, call, "fmt") == 0) {
			s.replace(call.Args[0], program)
		}
		if at < 0 {
			continue
		}
		s.replace(call.Args[at+1], "run "+golangci.NoLock+flags)
		for i := at + 2; i < len(call.Args); i++ {
			if arg := call.Args[i].Lit(); strings.HasPrefix(arg, "--") && isNeedlessFlag(arg) {
				s.removeArgument(call, i)
			}
		}
	}
	return s.String()
}

// detectGolangci adds the linter for each module that has its configuration, unless a hook runs it.
func (p *project) detectGolangci(ctx context.Context, d *draft) error {
	if d.hasCheck(golangci.Lint) || p.runs(d, `(?i)golangci.?lint\S* +run\b`) {
		return nil
	}
	const names = ".golangci.{yml,yaml,toml,json}"
	modules := gosrc.ModuleDirs(p.listing)
	for _, dir := range modules {
		// The root's configuration is for the root module, if there is one.
		own := len(p.matching(glob.List{path.Join(glob.Escape(dir), names)})) > 0
		if !own && (slices.Contains(modules, ".") || len(p.matching(glob.List{names})) == 0) {
			continue
		}
		const origin = "since it has a configuration here"
		settings := checks.Settings{Tier: checks.CI}
		if dir != "." {
			settings.Dir = dir
		}
		settings.Version = p.golangciVersion(settings)
		pin := p.golangciPin(settings)
		if !d.adjust(golangci.Lint, origin, settings) {
			settings.Version = ""
			settings.Run = pin.Program() + " run " + golangci.NoLock
			if _, err := d.addCheck(golangci.Lint+"-"+cmp.Or(settings.Dir, "root"), origin, settings); err != nil {
				return err
			}
		}
		// Its major versions refuse each other's configuration. A whole run could take minutes, and edit files.
		program, err := p.Machine().LookPath(golangci.Lint)
		if err == nil && pin == (golangci.Pin{}) && !p.passes(ctx, dir, program, "config", "path") {
			d.checks[len(d.checks)-1].off = "the installed golangci-lint cannot read its configuration"
		}
	}
	return nil
}
