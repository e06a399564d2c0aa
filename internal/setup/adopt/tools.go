package adopt

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/builtin/golangci"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/internal/sys"
)

// runs reports whether some check's command, or what that leads to, matches a pattern.
func (p *project) runs(d *draft, pattern string) bool {
	return slices.ContainsFunc(d.checks, func(c *check) bool { return matches(pattern, c.Run+"\n"+p.behind(c.Dir, c.Run)) })
}

// carryPackages gives the commands that start the tools of Node or of a Python environment those in a snapshot.
func (p *project) carryPackages(_ context.Context, d *draft) error {
	for _, c := range d.checks {
		text := c.Run + "\n" + p.behind(c.Dir, c.Run)
		usesNode := matches(`\b(npm|npx|yarn|pnpm|bunx?|node|node_modules)\b`, text)
		environment := regexp.MustCompile(`\.?\bvenv/bin/`).FindString(text)
		for _, dir := range []string{".", c.WorkDir()} {
			modules := path.Join(dir, "node_modules")
			if usesNode && p.has(path.Join(dir, "package.json")) && !p.has(modules) {
				d.addCarry(modules)
			}
			if bin := path.Join(dir, environment); environment != "" && p.isOnDisk(bin) && !p.has(bin) {
				d.addCarry(path.Dir(bin))
			}
		}
	}
	return nil
}

func (d *draft) addCarry(file string) {
	if pattern := glob.Escape(file); !slices.Contains(d.carry, pattern) {
		d.carry = append(d.carry, pattern)
	}
}

// disableMissingTools turns off the checks whose program is missing, which would refuse every commit.
func (p *project) disableMissingTools(_ context.Context, d *draft) error {
	for _, c := range d.checks {
		run := c.Run
		if c.name == golangci.Lint || c.name == golangci.Format {
			run = p.golangciPin(c.Settings).Program()
		}
		line, err := shell.Parse(run)
		if err != nil {
			continue // It is a built-in check.
		}
		for _, program := range line.Uses().Programs {
			isThere := strings.Contains(program, "/") || p.isInstalled(program) ||
				strings.Contains(run, nodePath) && p.isNodeProgram(program)
			if !isThere && c.off == "" {
				c.off = plaintext.QuoteIfUnsafe(program) + " is not installed"
			}
		}
	}
	return nil
}

// noteChecks says which checks are off, and which do the same work as a built-in one.
func (p *project) noteChecks(_ context.Context, d *draft) error {
	for _, c := range d.checks {
		c.Needs = slices.DeleteFunc(c.Needs, func(need string) bool { return d.check(need).off != "" })
		if c.off != "" {
			p.note(fmt.Sprintf("the check %s is off, since %s: see to that, then delete its line enabled = false",
				c.name, c.off))
		}
		if c.runsGoTests {
			p.note("the check " + c.name + " runs Go tests in its own way, and the built-in test runs them too. " +
				"To run them once, delete it and give [checks.test] its flags, or set enabled = false there")
		}
	}
	if slices.ContainsFunc(d.checks, func(c *check) bool { return c.isImported && c.Files != nil && c.off == "" }) {
		p.note("the imported commands now judge every file that they cover, not only the staged ones. " +
			"To see what they make of old files, run: treemark verify")
	}
	return nil
}

func (p *project) isInstalled(program string) bool {
	_, err := p.lookPath(program)
	return err == nil
}

// isNodeProgram reports whether the repository's installed Node packages have a program.
func (p *project) isNodeProgram(program string) bool {
	return p.isOnDisk("node_modules/.bin/" + program)
}

func (p *project) isOnDisk(file string) bool {
	return filepath.IsLocal(file) && sys.Exists(filepath.Join(p.root, file))
}
