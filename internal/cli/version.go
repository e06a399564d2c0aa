package cli

import "github.com/treemark/treemark/internal/config"

// version is what `treemark --version` prints.
func version() string { return config.ProgramVersion() }
