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
	profiles := []string{"cpuprofile", "memprofile", "blockprofile", "mutexprofile"}
	takesFile := append([]string{"coverprofile", "trace", "o", "outputdir"}, profiles...)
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
	if slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(profiles, flagName(arg)) }) {
		// Go keeps the test's binary beside a profile. A later -o of the user's wins.
		args = slices.Insert(args, 0, "-o="+dir+string(filepath.Separator))
	}
	return args
}
