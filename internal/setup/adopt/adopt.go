// Package adopt is `treemark init`. It writes a first treemark.toml from what a
// repository already uses, installs the hooks, and adds the optional files.
//
// treemark.toml is the user's from then on. Only --review adds to it.
package adopt

import (
	"context"
	"fmt"
	"strings"

	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/builtin"
	"github.com/treemark/treemark/internal/builtin/golangci"
	"github.com/treemark/treemark/internal/ci/github"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/report/exit"
	"github.com/treemark/treemark/internal/setup/scaffold"
	"github.com/treemark/treemark/internal/setup/shims"
)

// Options says what to add beside treemark.toml and the hooks.
type Options struct {
	Mage, GitHub bool
	// More runs after those, and before the hooks are installed.
	More []Step
}

// A Step adds files to a repository.
type Step func(context.Context, *git.Repo, *scaffold.Editor) error

// A project is the repository being adopted, as `git add -A` would stage it.
type project struct {
	*engine.Tree
	listing  *filetree.Listing
	editor   *scaffold.Editor
	root     string
	lookPath func(program string) (string, error)

	// pins has the golangci-lint of each module, and workflowGolangci the version that a workflow installs.
	pins             map[string]golangci.Pin
	workflowGolangci string
	// preCommitRunner is prek or pre-commit.
	preCommitRunner string
	importedHusky   bool
}

// Init brings a repository to the standard. What it did is in the editor, also after an error.
func Init(ctx context.Context, e *engine.Engine, editor *scaffold.Editor, options Options) error {
	tree, err := e.WorkingTree(ctx)
	if err != nil {
		return err
	}
	defer tree.Close()
	listing, err := tree.Listing(ctx)
	if err != nil {
		return err
	}
	p := &project{Tree: tree, listing: listing, editor: editor, root: e.Repo.Root, lookPath: tree.Machine().LookPath}
	for _, step := range []struct {
		wanted bool
		do     func() error
	}{
		{true, func() error { return p.configure(ctx) }},
		{options.Mage, p.addMage},
		{options.GitHub, func() error { return github.Install(ctx, e.Repo, editor) }},
	} {
		if step.wanted {
			if err := step.do(); err != nil {
				return err
			}
		}
	}
	for _, step := range options.More {
		if err := step(ctx, e.Repo, editor); err != nil {
			return err
		}
	}
	if p.importedHusky {
		// Husky owns the directory that git would find the hooks in.
		if hooksPath, _ := e.Repo.Line(ctx, "config", "core.hooksPath"); strings.Contains(hooksPath, huskyDir) {
			return exit.Refusal(p.huskyRetirement())
		}
		p.note(p.huskyRetirement())
	}
	// Last, since it is the step that may be refused.
	_, err = shims.Install(ctx, e.Repo, editor, shims.Options{})
	return err
}

func (p *project) configure(ctx context.Context) error {
	text, exists, err := p.editor.Read(config.FileName)
	if err != nil {
		return err
	}
	if !exists {
		if text, err = p.firstConfig(ctx); err != nil {
			return err
		}
	}
	if _, err := config.Parse(text, builtin.All); err != nil {
		return err
	}
	ignored, err := p.Repo.Ignored(ctx, []string{config.FileName})
	if err != nil {
		return err
	}
	if len(ignored) > 0 {
		p.note(fmt.Sprintf("git ignores %s, so it counts for nothing until you run: git add --force %[1]s", config.FileName))
	}
	return p.editor.Create(config.FileName, text)
}

func (p *project) firstConfig(ctx context.Context) (string, error) {
	d := &draft{}
	steps := []func(context.Context, *draft) error{
		p.findGolangciPins, p.importLefthook, p.importPreCommit, p.importHusky,
		p.detectGolangci, p.detectLinters, p.fitLinks, p.fitRules, p.excuseOldFiles,
		p.carryPackages, p.disableMissingTools, p.noteChecks,
	}
	for _, step := range steps {
		if err := step(ctx, d); err != nil {
			return "", err
		}
	}
	return d.String(), nil
}

func (p *project) note(note string) { p.editor.Notes = append(p.editor.Notes, note) }

func (p *project) has(path string) bool {
	_, found := p.listing.Find(path)
	return found
}

// readFirst returns the name and text of the first of these files that exists.
func (p *project) readFirst(names ...string) (name, text string, err error) {
	for _, name := range names {
		if text, exists, err := p.editor.Read(name); exists || err != nil {
			return name, plaintext.Decode([]byte(text)), err
		}
	}
	return "", "", nil
}
