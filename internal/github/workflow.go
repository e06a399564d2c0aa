package github

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/scaffold"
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
	cfg, err := config.Parse(files[config.FileName])
	if err != nil {
		return err
	}
	branch, err := defaultBranch(ctx, repo)
	if err != nil {
		return err
	}
	text, hasTool := workflow(cfg, branch, files)
	path := workflowPath
	if ours, _ := scaffold.Managed(files[path]); !ours && files[path] != "" {
		path = otherPath
	}
	current, err := editor.Manage(path, text, 0o644)
	switch {
	case !current:
		editor.Notes = append(editor.Notes, path+" has been edited, and is left as it is: delete it to have it written again")
	case !hasTool && files[path] == "":
		editor.Notes = append(editor.Notes, "the workflow installs the latest Treemark. To pin it, run `go get -tool "+command+"`, then `treemark init --github` again")
	}
	return err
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
	if files["go.mod"] != "" {
		goVersion = "go-version-file: go.mod"
		// Given both, the action warns.
		matrixGo = "go-version: ${{ matrix.go }}\n          go-version-file: ${{ !matrix.go && 'go.mod' || '' }}"
	}
	module, err := modfile.Parse("go.mod", []byte(files["go.mod"]), nil)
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
