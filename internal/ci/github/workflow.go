package github

import (
	_ "embed"
	"fmt"
	"go/version"
	"maps"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/setup/pin"
)

//go:embed ci.yml.in
var workflowTemplate string

// A workflow is what the file's text depends on.
type workflow struct {
	// path is where it is written, and branch the default branch.
	path, branch string
	config       *config.Config
	pin          pin.Pin
	// goMod is the text of the go.mod at the root.
	goMod string

	hasSubmodules, usesLFS bool
	// hasOwnInstall means that an action of the user's puts treemark on PATH.
	hasOwnInstall bool
}

func (w workflow) text() string {
	var outputs string
	for _, name := range append([]string{"matrix", "run"}, w.config.Classes.Names()...) {
		outputs += fmt.Sprintf("      %s: ${{ steps.plan.outputs.%[1]s }}\n", name)
	}
	var content string
	if w.hasSubmodules {
		content += "          submodules: recursive\n"
	}
	if w.usesLFS {
		content += "          lfs: true\n"
	}
	// A filter pattern gives these characters a meaning.
	branch := strings.NewReplacer("+", `\+`, "!", `\!`).Replace(w.branch)
	return strings.NewReplacer(
		"@BRANCH@", config.String(branch),
		"@OUTPUTS@\n", outputs,
		"@PERMISSIONS@\n", w.permissions(),
		"@CONTENT@\n", content,
		"@SETUP_GO@\n", w.setUpGo(),
		"@MATRIX_GO@", w.matrixGo(),
		"@INSTALL@\n", w.install(),
		"@SECRETS@\n", w.secrets(),
	).Replace(workflowTemplate)
}

// followsGoMod reports whether go.mod's version of Go will do. The action
// installs that very version, and one before 1.23 cannot run the check tidy.
func (w workflow) followsGoMod() bool {
	module, err := modfile.ParseLax("go.mod", []byte(w.goMod), nil)
	return err == nil && module.Go != nil && version.Compare("go"+module.Go.Version, "go1.23") >= 0
}

// setUpGo is for plan and gate, which build nothing but Treemark. The workflow's
// own path keeps them from taking the cache key of the user's other workflows.
func (w workflow) setUpGo() string {
	if w.hasOwnInstall {
		return ""
	}
	return `      - uses: actions/setup-go@v6
        with:
          go-version-file: ` + w.pin.File() + `
          cache-dependency-path: |
            ` + w.pin.File() + `
            ` + w.path + "\n"
}

func (w workflow) matrixGo() string {
	if !w.followsGoMod() {
		return "go-version: ${{ matrix.go || 'stable' }}"
	}
	// Given both, the action warns.
	return "go-version: ${{ matrix.go }}\n          go-version-file: ${{ !matrix.go && 'go.mod' || '' }}"
}

// install builds Treemark in a step of its own. Under `go tool`, the checks
// would get the Go that Treemark needs in place of the leg's.
func (w workflow) install() string {
	if w.hasOwnInstall {
		step := "      - uses: ./" + installAction + "\n"
		if w.secrets() != "" {
			step += "        env:\n" + w.secrets()
		}
		return step
	}
	build := w.pin.Go() + " build"
	if w.pin.Dir == pin.OwnDir {
		build = "GOWORK=off " + build
		if w.pin.Version != "" {
			build += " -mod=mod" // It keeps to that version, and works before anyone has written go.sum.
		}
	}
	return `      - name: Build the pinned Treemark
        run: |
          GOTOOLCHAIN=auto CGO_ENABLED=0 ` + build + ` -o "$RUNNER_TEMP/treemark-bin/" ` + config.CommandPath + `
          echo "$RUNNER_TEMP/treemark-bin" >>"$GITHUB_PATH"
`
}

func (w workflow) permissions() string {
	if len(w.config.GitHub.Permissions) == 0 {
		return ""
	}
	// A job's permissions replace the workflow's.
	granted := map[string]string{"contents": "read"}
	maps.Copy(granted, w.config.GitHub.Permissions)
	text := "    permissions:\n"
	for _, scope := range slices.Sorted(maps.Keys(granted)) {
		text += fmt.Sprintf("      %s: %s\n", scope, granted[scope])
	}
	return text
}

// secrets is lines for the env of a step. A composite action cannot read secrets by itself.
func (w workflow) secrets() string {
	var text string
	for _, name := range w.config.GitHub.Secrets {
		text += fmt.Sprintf("          %s: ${{ secrets.%[1]s }}\n", name)
	}
	return text
}
