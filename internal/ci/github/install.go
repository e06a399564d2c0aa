package github

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/builtin"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/setup/pin"
	"github.com/treemark/treemark/internal/setup/scaffold"
	"github.com/treemark/treemark/internal/shell"
)

const (
	workflowPath = ".github/workflows/ci.yml"
	// otherPath is used where ci.yml is a workflow of the user's own.
	otherPath = ".github/workflows/treemark.yml"

	setupAction   = ".github/actions/treemark-setup"
	installAction = ".github/actions/treemark-install"
)

// Install writes the workflow, or updates it if nobody has edited it.
func Install(ctx context.Context, repo *git.Repo, editor *scaffold.Editor) error {
	files := map[string]string{}
	for _, name := range []string{
		config.FileName, "go.mod", ".gitmodules", workflowPath, otherPath,
		installAction + "/action.yml", installAction + "/action.yaml",
	} {
		text, _, err := editor.Read(name)
		if err != nil {
			return err
		}
		files[name] = plaintext.Decode([]byte(text))
	}
	w := workflow{
		path:          choosePath(files),
		goMod:         files["go.mod"],
		hasSubmodules: files[".gitmodules"] != "",
		hasOwnInstall: files[installAction+"/action.yml"] != "" || files[installAction+"/action.yaml"] != "",
	}
	var err error
	if w.config, err = config.Parse(files[config.FileName], builtin.All); err != nil {
		return err
	}
	if w.branch, err = defaultBranch(ctx, repo); err != nil {
		return err
	}
	if w.usesLFS, err = usesLFS(ctx, repo, editor); err != nil {
		return err
	}
	if !w.hasOwnInstall {
		if w.pin, err = pin.Ensure(editor); err != nil {
			return err
		}
	}
	current, err := editor.Manage(w.path, w.text(), 0o644)
	if err != nil {
		return err
	}
	if !current {
		editor.Notes = append(editor.Notes, w.path+" has been edited, and is left as it is: delete it to have it written again")
	}
	if needs := otherNeeds(w.config); len(needs) > 0 && files[w.path] == "" {
		editor.Notes = append(editor.Notes, "the checks also need "+plaintext.QuoteIfUnsafe(strings.Join(needs, ", "))+
			": add a step to "+setupAction+"/action.yml for each that the runner lacks")
	}
	return nil
}

// choosePath keeps the workflow where it is, and never takes the name of the user's own.
func choosePath(files map[string]string) string {
	// An edited workflow may have lost its first line, but not its gate.
	isOurs := func(path string) bool { return strings.Contains(files[path], "treemark github gate") }
	if !isOurs(workflowPath) && (files[workflowPath] != "" || isOurs(otherPath)) {
		return otherPath
	}
	return workflowPath
}

// usesLFS looks in every .gitattributes, since `git lfs track` writes the one where it is run.
func usesLFS(ctx context.Context, repo *git.Repo, editor *scaffold.Editor) (bool, error) {
	names, err := repo.Output(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard",
		"--", ":(glob)**/.gitattributes")
	if err != nil {
		return false, err
	}
	for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == 0 }) {
		text, _, err := editor.Read(name)
		if err != nil {
			return false, err
		}
		for line := range strings.Lines(plaintext.Decode([]byte(text))) {
			words := strings.Fields(line)
			if slices.Contains(words, "filter=lfs") && !strings.HasPrefix(words[0], "#") {
				return true, nil
			}
		}
	}
	return false, nil
}

// otherNeeds lists the programs and carried files that the workflow does not set up.
func otherNeeds(cfg *config.Config) []string {
	var needs []string
	for _, name := range cfg.CheckNames() {
		check := cfg.Checks[name]
		needs = append(needs, check.Tools...)
		for _, command := range []string{check.Setup, check.Run, check.Teardown} {
			if line, err := shell.Parse(command); err == nil {
				needs = append(needs, line.Uses().Programs...)
			}
		}
	}
	needs = slices.DeleteFunc(needs, func(program string) bool { return program == "go" || strings.Contains(program, "/") })
	return append(slices.Compact(slices.Sorted(slices.Values(needs))), cfg.Carry...)
}

// defaultBranch falls back on the current branch, which may have no commit yet.
func defaultBranch(ctx context.Context, repo *git.Repo) (string, error) {
	trunk, err := repo.Trunk(ctx, "")
	current, _ := repo.HeadBranch(ctx)
	return cmp.Or(trunk.Name, current, "main"), err
}
