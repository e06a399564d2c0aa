package github

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"go/version"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/treemark/treemark/internal/builtin"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/setup/scaffold"
	"github.com/treemark/treemark/internal/shell"
)

//go:embed ci.yml.in
var workflowTemplate string

const (
	workflowPath = ".github/workflows/ci.yml"
	// otherPath is used where ci.yml is a workflow of the user's own.
	otherPath = ".github/workflows/treemark.yml"
	command   = "github.com/treemark/treemark/cmd/treemark"
)

// Install writes the workflow, or updates it if nobody has edited it.
func Install(ctx context.Context, repo *git.Repo, editor *scaffold.Editor) error {
	files := map[string]string{}
	for _, name := range []string{config.FileName, "go.mod", ".gitmodules", ".gitattributes", workflowPath, otherPath} {
		var err error
		if files[name], _, err = editor.Read(name); err != nil {
			return err
		}
	}
	cfg, err := config.Parse(files[config.FileName], builtin.All)
	if err != nil {
		return err
	}
	branch, err := defaultBranch(ctx, repo)
	if err != nil {
		return err
	}
	// An edited workflow may have lost its first line, but not its gate.
	path, isOurs := workflowPath, func(path string) bool { return strings.Contains(files[path], "treemark github gate") }
	if !isOurs(path) && (files[path] != "" || isOurs(otherPath)) {
		path = otherPath
	}
	text, hasTool := workflow(cfg, branch, files)
	current, err := editor.Manage(path, text, 0o644)
	if err != nil {
		return err
	}
	if !current {
		editor.Notes = append(editor.Notes, path+" has been edited, and is left as it is: delete it to have it written again")
	}
	if files[path] != "" {
		return nil
	}
	if !hasTool {
		editor.Notes = append(editor.Notes, "the workflow installs the latest Treemark. To pin it, run `go get -tool "+command+"`, then `treemark init --github` again")
	}
	if needs := otherNeeds(cfg); len(needs) > 0 {
		editor.Notes = append(editor.Notes, "the checks also need "+plaintext.QuoteIfUnsafe(strings.Join(needs, ", "))+": add a step to the job run for each that the runner lacks")
	}
	return nil
}

// otherNeeds lists the programs and carried files that the workflow does not set up.
func otherNeeds(cfg *config.Config) []string {
	var needs []string
	for _, name := range cfg.CheckNames() {
		needs = append(needs, cfg.Checks[name].Tools...)
		if line, err := shell.Parse(cfg.Checks[name].Run); err == nil {
			needs = append(needs, line.Uses().Programs...)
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

func workflow(cfg *config.Config, branch string, files map[string]string) (text string, hasTool bool) {
	var outputs, content, install string
	for _, name := range append([]string{"matrix", "run"}, cfg.Classes.Names()...) {
		outputs += fmt.Sprintf("      %s: ${{ steps.plan.outputs.%[1]s }}\n", name)
	}
	if files[".gitmodules"] != "" {
		content += "          submodules: recursive\n"
	}
	if strings.Contains(files[".gitattributes"], "filter=lfs") {
		content += "          lfs: true\n"
	}
	goVersion, matrixGo := "go-version: stable", "go-version: ${{ matrix.go || 'stable' }}"
	module, err := modfile.Parse("go.mod", []byte(files["go.mod"]), nil)
	// The action pins that very version, and an older one cannot run the check tidy.
	if err == nil && module.Go != nil && version.Compare("go"+module.Go.Version, "go1.23") >= 0 {
		goVersion = "go-version-file: go.mod"
		// Given both, the action warns.
		matrixGo = "go-version: ${{ matrix.go }}\n          go-version-file: ${{ !matrix.go && 'go.mod' || '' }}"
	}
	hasTool = err == nil && slices.ContainsFunc(module.Tool, func(tool *modfile.Tool) bool { return tool.Path == command })
	treemark := "go tool treemark"
	if !hasTool {
		treemark, install = "treemark", "      - run: GOTOOLCHAIN=auto go install "+command+"@latest\n"
	}
	// A filter pattern gives these characters a meaning.
	branch = strings.NewReplacer("+", `\+`, "!", `\!`).Replace(branch)
	return strings.NewReplacer("@BRANCH@", config.String(branch), "@OUTPUTS@\n", outputs, "@CONTENT@\n", content, "@INSTALL@\n", install,
		"@GO@", goVersion, "@MATRIX_GO@", matrixGo, "@TREEMARK@", treemark).Replace(workflowTemplate), hasTool
}
