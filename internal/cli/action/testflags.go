package action

import (
	"path/filepath"
	"slices"
	"strings"
)

// flagName returns the name in one of go test's flags, or "" for any other argument.
func flagName(arg string) string {
	if !strings.HasPrefix(arg, "-") {
		return ""
	}
	name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
	return strings.TrimPrefix(name, "test.")
}

// asksForOutput reports whether a flag of go test is given for what it prints, even if the tests pass.
func asksForOutput(arg string) bool {
	return slices.Contains([]string{"v", "bench", "list", "fuzz", "cover", "coverprofile"}, flagName(arg))
}

// withFilesIn makes the files that go test's flags name relative to dir. They would otherwise be in the snapshot.
func withFilesIn(dir string, args []string) []string {
	takesFile := []string{
		"coverprofile", "cpuprofile", "memprofile", "blockprofile", "mutexprofile", "trace", "o", "outputdir",
	}
	absolute := func(file string) string {
		if filepath.IsAbs(file) {
			return file
		}
		return filepath.Join(dir, file)
	}
	args = slices.Clone(args)
	for i, arg := range args {
		if !slices.Contains(takesFile, flagName(arg)) {
			continue
		}
		if flag, file, joined := strings.Cut(arg, "="); joined {
			args[i] = flag + "=" + absolute(file)
		} else if i+1 < len(args) {
			args[i+1] = absolute(args[i+1])
		}
	}
	return args
}
