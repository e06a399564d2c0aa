package cli

import "runtime/debug"

const modulePath = "github.com/treemark/treemark"

// version is the version of Treemark's module in this binary.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == modulePath && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
}
