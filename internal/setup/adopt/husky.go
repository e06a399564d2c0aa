package adopt

import (
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/setup/scaffold"
)

const huskyDir = ".husky"

// importHusky reads the scripts in .husky, or the hooks that husky 4 keeps in package.json.
func (p *project) importHusky(_ context.Context, d *draft) error {
	if hooks := p.packageJSON(".").Husky.Hooks; len(hooks) > 0 {
		_, err := p.runImport(d, func(im *importer, _ string) error {
			for _, hook := range sortedKeys(hooks) {
				im.huskyHook(hook, hooks[hook])
			}
			return nil
		}, "package.json")
		p.note(`to retire husky, delete "husky" in package.json, and run: ` +
			"treemark uninstall && npm uninstall husky && treemark install")
		return err
	}
	for _, entry := range p.listing.Children(huskyDir) {
		hook := path.Base(entry.Path)
		if entry.Mode == filetree.Directory || !matches(`^(pre|post|prepare|commit|applypatch)-[a-z-]+$`, hook) {
			continue
		}
		if isOurs, _ := scaffold.Managed(p.textOf(entry.Path)); isOurs {
			continue
		}
		p.importedHusky = true
		read := func(im *importer, text string) error {
			im.huskyHook(hook, text)
			return nil
		}
		if _, err := p.runImport(d, read, entry.Path); err != nil {
			return err
		}
	}
	return nil
}

// huskyRetirement says how to hand the hooks over. Husky would take them back at the next package install.
func (p *project) huskyRetirement() string {
	scripts := p.packageJSON(".").Scripts
	var steps []string
	byHand := ""
	for _, name := range []string{"prepare", "postinstall"} {
		switch {
		case matches(`^(npx )?husky( install)?( \|\| (true|exit 0))?$`, scripts[name]):
			steps = append(steps, "npm pkg delete scripts."+name)
		case strings.Contains(scripts[name], "husky"):
			byHand = "take husky out of the script " + name + " in package.json, then "
		}
	}
	steps = append(steps, "{ git config --unset core.hooksPath; treemark install; }")
	return "husky's hooks are drafted in treemark.toml. To have Treemark run them in its place, " + byHand + "run:\n  " +
		strings.Join(steps, " && ")
}

func (im *importer) huskyHook(hook, text string) {
	text = regexp.MustCompile(`(?m)^#!.*|^\s*(\.|source) .*husky\.sh"?\s*$|^set -e\s*$`).ReplaceAllString(text, "")
	text = strings.TrimSpace(text)
	tier := checks.Verify
	switch {
	case strings.TrimSpace(withoutComments(text)) == "":
		return
	case hook == "commit-msg":
		im.leave(hook, im.addMessageHook(hook, text+im.behind("", text)))
		return
	case hook != "pre-commit" && hook != "pre-push":
		im.leave(hook, errOtherHook)
		return
	case matches(`\$\{?0`, text), hook == "pre-push" && matches(`\bwhile +read\b`, text):
		im.leave(hook, errors.New("it uses its own path, or git's input"))
		return
	case hook == "pre-push":
		tier = checks.CI
	}
	s := parseScript(text)
	steps, areIndependent := independentSteps(s)
	if !areIndependent {
		im.huskyScript(hook, s, tier)
		return
	}
	for _, step := range steps {
		isLintStaged := im.isLintStaged(step)
		if isLintStaged && im.importLintStaged() {
			continue
		}
		name := firstWords(regexp.MustCompile(`^(npx|npm run|pnpm exec|--\S*| )+`).ReplaceAllString(step, ""))
		settings := checks.Settings{Run: step, Tier: tier}
		im.addNodeCommand(command{name: strings.Join(name, " "), Settings: settings, restages: isLintStaged})
	}
}

// huskyScript makes one check of a script whose lines depend on each other.
func (im *importer) huskyScript(hook string, s *script, tier checks.Tier) {
	changesDir := matches(`\b(cd|pushd)\b`, s.text)
	for _, call := range s.calls() {
		if !changesDir && im.isLintStaged(s.source(call)) && im.importLintStaged() {
			s.replace(call, "true")
		}
	}
	// Like husky, a check of several lines stops at the first that fails.
	run := "export " + nodePath + "\n" + s.String()
	_, err := im.addCommand(command{name: "husky-" + hook, Settings: checks.Settings{Run: run, Tier: tier}})
	im.leave(hook, err)
}

// independentSteps returns a script's commands, if each is plain and none changes the shell for the next.
func independentSteps(s *script) (steps []string, areIndependent bool) {
	var add func(*syntax.Stmt) bool
	add = func(statement *syntax.Stmt) bool {
		if statement.Negated || statement.Background || len(statement.Redirs) > 0 {
			return false
		}
		switch cmd := statement.Cmd.(type) {
		case *syntax.BinaryCmd:
			return cmd.Op == syntax.AndStmt && add(cmd.X) && add(cmd.Y)
		case *syntax.CallExpr:
			if len(cmd.Args) == 0 || matches(`^(cd|pushd|set|\.|source|exit|exec|unset|umask|trap|nvm)$`, cmd.Args[0].Lit()) {
				return false
			}
			if !matches(`^(echo|printf|git add|git update-index) `, s.source(cmd)) {
				steps = append(steps, s.source(cmd))
			}
			return true
		}
		return false
	}
	isDependent := func(statement *syntax.Stmt) bool { return !add(statement) }
	areIndependent = len(s.file.Stmts) > 0 && !slices.ContainsFunc(s.file.Stmts, isDependent)
	return steps, areIndependent
}

// nodePath finds the repository's own Node programs first, as husky and lint-staged do.
const nodePath = `PATH="$PWD/node_modules/.bin:$PATH"`

// addNodeCommand adds a plain command whose program may be one of the repository's Node packages.
func (im *importer) addNodeCommand(c command) {
	program, _, _ := strings.Cut(c.Run, " ")
	mayBePackage := im.has("package.json") && matches(`^[\w.-]+$`, program) &&
		!matches(`^(go|npm|npx|pnpm|yarn|bun)`, program)
	if im.isNodeProgram(program) || mayBePackage && !im.isInstalled(program) {
		c.Run = nodePath + " " + c.Run
	}
	_, err := im.addCommand(c)
	im.leave(c.name, err)
}

// firstWords returns enough of a command to name it by.
func firstWords(line string) []string {
	words := strings.Fields(line)
	return words[:min(2, len(words))]
}
