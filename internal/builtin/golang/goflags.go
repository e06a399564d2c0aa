package golang

import (
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
)

func tagFlag(settings checks.Settings) []string {
	if len(settings.Tags) == 0 {
		return nil
	}
	return []string{"-tags=" + strings.Join(settings.Tags, ",")}
}

// buildFlags returns the flags of a check that change which files are built.
func buildFlags(settings checks.Settings) []string {
	flags := tagFlag(settings)
	for i, flag := range settings.Flags {
		name, _, hasValue := strings.Cut(strings.TrimLeft(flag, "-"), "=")
		switch {
		case name == "args":
			return flags
		case !strings.HasPrefix(flag, "-"):
		case slices.Contains([]string{"race", "msan", "asan", "trimpath"}, name):
			flags = append(flags, flag)
		case slices.Contains([]string{"tags", "mod", "modfile", "overlay"}, name):
			if flags = append(flags, flag); !hasValue && i+1 < len(settings.Flags) {
				flags = append(flags, settings.Flags[i+1])
			}
		}
	}
	return flags
}

// hasFlag reports whether flags holds the named one, in any spelling.
func hasFlag(flags []string, name string) bool {
	return slices.ContainsFunc(flags, func(flag string) bool {
		given, _, _ := strings.Cut(strings.TrimLeft(flag, "-"), "=")
		return strings.HasPrefix(flag, "-") && given == name
	})
}
