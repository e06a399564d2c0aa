package config

import (
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/mod/semver"
)

const (
	// ModulePath is Treemark's Go module.
	ModulePath = "github.com/treemark/treemark"
	// CommandPath is the package of the treemark command.
	CommandPath = ModulePath + "/cmd/treemark"
)

// ProgramVersion is the version of Treemark's module in this program. It is
// "(devel)" if the program was built from sources without their history.
func ProgramVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == ModulePath && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
}

// checkMinVersion reads that one key before the others, since a file for a
// newer Treemark may hold keys and values that this one would call wrong.
func (c *Config) checkMinVersion(programVersion func() string) error {
	var file struct {
		MinVersion *string `toml:"min_version"`
	}
	if !strings.Contains(c.source, "min_version") {
		return nil
	}
	if err := toml.Unmarshal([]byte(c.source), &file); err != nil || file.MinVersion == nil {
		return nil //nolint:nilerr // Decoding the whole file describes the fault.
	}
	key := []string{"min_version"}
	wanted := "v" + strings.TrimPrefix(*file.MinVersion, "v")
	if !semver.IsValid(wanted) {
		return c.ErrorAt(key, fmt.Sprintf(`%q is not a version: write one such as "1.2.0"`, *file.MinVersion))
	}
	running := programVersion()
	if !semver.IsValid(running) || semver.Compare(running, wanted) >= 0 {
		return nil
	}
	return c.ErrorAt(key, fmt.Sprintf("this repository needs Treemark %s or newer, and this is %s. "+
		"If it pins Treemark, `treemark doctor` says how to install that version. Otherwise run:\n"+
		"  go install %s@%s && treemark install",
		wanted, running, CommandPath, semver.Canonical(wanted)))
}
