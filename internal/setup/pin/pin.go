// Package pin reads and writes the version of Treemark that a repository has
// chosen. Mage and the workflow build that version, and the hooks compare
// themselves with it.
//
// The pin is a Go module of its own, so that a library's go.mod keeps its
// requirements and its go line. A go.mod at the root that already requires
// Treemark serves as the pin instead.
package pin

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"

	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/plaintext"
)

// OwnDir holds the pin's module. The dot hides it from ./... and from the built-in Go checks.
const OwnDir = ".treemark"

// A Pin is the module that Treemark is built in. The zero value means that there is none.
type Pin struct {
	// Dir is [OwnDir], or "." for the repository's own module.
	Dir string
	// Version is "" until `go mod tidy` has chosen one, and in Treemark's own repository.
	Version string

	file *modfile.File
}

// Find returns the pin of the working tree at root. It starts no process.
func Find(root string) (Pin, error) {
	return find(func(name string) (string, bool, error) {
		text, err := os.ReadFile(filepath.Join(root, name))
		return string(text), err == nil, nil
	})
}

func find(read func(name string) (text string, exists bool, err error)) (Pin, error) {
	for _, dir := range []string{OwnDir, "."} {
		pin := Pin{Dir: dir}
		text, exists, err := read(pin.File())
		if err != nil {
			return Pin{}, err
		}
		if !exists || dir == "." && !strings.Contains(text, config.ModulePath) {
			continue
		}
		if pin.file, err = modfile.Parse(pin.File(), []byte(plaintext.Decode([]byte(text))), nil); err != nil {
			return Pin{}, err
		}
		for _, require := range pin.file.Require {
			if require.Mod.Path == config.ModulePath {
				pin.Version = require.Mod.Version
			}
		}
		if dir == OwnDir || pin.Version != "" || pin.hasTool(config.CommandPath) {
			return pin, nil
		}
	}
	return Pin{}, nil
}

// File is the pin's go.mod, from the root.
func (p Pin) File() string { return path.Join(p.Dir, "go.mod") }

// Go is the go command that works in the pin's module, for a user at the root.
func (p Pin) Go() string {
	if p.Dir == OwnDir {
		return "go -C " + OwnDir
	}
	return "go"
}

// InstallCommand makes the hooks run the pinned version.
func (p Pin) InstallCommand() string { return p.Go() + " run " + config.CommandPath + " install" }

// Mismatch describes how the version that the hooks run differs from the pinned one, or returns "".
func (p Pin) Mismatch(running string) string {
	if p.Version == "" || p.Version == semver.Canonical(running) {
		return ""
	}
	return fmt.Sprintf("%s has %s, and the hooks run %s", p.File(), p.Version, plaintext.QuoteIfUnsafe(running))
}

// Reminder tells the user at root if this program is not the pinned version, or returns "".
func Reminder(root string) string {
	pin, err := Find(root)
	if err != nil || pin.Version == "" { // A broken go.mod is for the checks and `treemark doctor` to report.
		return ""
	}
	mismatch := pin.Mismatch(config.ProgramVersion())
	if mismatch == "" {
		return ""
	}
	return mismatch + ". To follow it, run at the root: " + pin.InstallCommand()
}

func (p Pin) hasTool(command string) bool {
	return slices.ContainsFunc(p.file.Tool, func(tool *modfile.Tool) bool { return tool.Path == command })
}
