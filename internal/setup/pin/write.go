package pin

import (
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/setup/scaffold"
)

// MagePath is the package of the mage command.
const MagePath = "github.com/magefile/mage"

const (
	goLine    = "go 1.26.0\n"
	newModule = "// The version of Treemark for this repository. To change it, run at the root:\n" +
		"//   go -C " + OwnDir + " get -tool " + config.CommandPath + "@VERSION\n" +
		"module treemark-pin\n\n" + goLine
	tidyNote = "to complete the pin, run: go -C " + OwnDir + " mod tidy && git add " + OwnDir
)

// Ensure returns the repository's pin, and first pins this program's version if
// there is none. The pin gets a tool line for Treemark and for each of more.
// It never changes a version, or the repository's own go.mod.
func Ensure(editor *scaffold.Editor, more ...string) (Pin, error) {
	pin, err := find(editor.Read)
	if err != nil {
		return Pin{}, err
	}
	if pin.Dir == "" {
		if pin, err = create(editor); err != nil {
			return Pin{}, err
		}
	}
	missing := slices.DeleteFunc(append([]string{config.CommandPath}, more...), pin.hasTool)
	switch {
	case len(missing) == 0:
		return pin, nil
	case pin.Dir == ".":
		addNote(editor, "go.mod requires Treemark, so that is the pin. To complete it, run: "+
			"go mod edit -tool="+strings.Join(missing, " -tool=")+" && go mod tidy")
		return pin, nil
	}
	for _, command := range missing {
		if err := pin.file.AddTool(command); err != nil {
			return Pin{}, err
		}
	}
	text, err := pin.file.Format()
	if err != nil {
		return Pin{}, err
	}
	addNote(editor, tidyNote)
	return pin, editor.Write(pin.File(), string(text), 0o644)
}

func create(editor *scaffold.Editor) (Pin, error) {
	text := newModule
	// A build without a version leaves the choice to `go mod tidy`.
	if version := semver.Canonical(config.ProgramVersion()); version != "" {
		text += "\nrequire " + config.ModulePath + " " + version + "\n"
	}
	if err := editor.Create(OwnDir+"/go.mod", text); err != nil {
		return Pin{}, err
	}
	// Below a workspace that does not list it, a module can only be used from a workspace of its own.
	if _, inWorkspace, _ := editor.Read("go.work"); inWorkspace {
		if err := editor.Create(OwnDir+"/go.work", goLine+"\nuse .\n"); err != nil {
			return Pin{}, err
		}
	}
	return find(editor.Read)
}

func addNote(editor *scaffold.Editor, note string) {
	if !slices.Contains(editor.Notes, note) {
		editor.Notes = append(editor.Notes, note)
	}
}
