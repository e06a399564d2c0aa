package gotest

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

// Flags is the flags of `go test`, sorted for a caller that builds and starts the binaries itself.
type Flags struct {
	// Build is for `go test -c`, and Binary for what that makes.
	Build, Binary []string
	Race          bool
	// Parallel is how many packages may run at once.
	Parallel int
}

// SortFlags returns an error for a flag that only the go command can be trusted with.
func SortFlags(args []string) (Flags, error) {
	f := Flags{Binary: []string{"-test.paniconexit0", "-test.timeout=10m0s"}, Parallel: runtime.GOMAXPROCS(0)}
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		name, value, hasValue := strings.Cut(strings.TrimPrefix(strings.TrimLeft(arg, "-"), "test."), "=")
		takesValue, isForBinary, known := flagKind(name)
		if !known || !strings.HasPrefix(arg, "-") || takesValue && !hasValue && len(args) == 0 {
			return f, fmt.Errorf("it has the flag %s", arg)
		}
		switch {
		case hasValue:
		case takesValue:
			value = args[0]
			args = args[1:]
		default:
			value = "true"
		}
		if isForBinary {
			f.Binary = append(f.Binary, "-test."+name+"="+value)
			continue
		}
		f.Build = append(f.Build, "-"+name+"="+value)
		switch name {
		case "race":
			f.Race, _ = strconv.ParseBool(value)
		case "p":
			count, _ := strconv.Atoi(value)
			f.Parallel = max(count, 1)
		}
	}
	return f, nil
}

func flagKind(name string) (takesValue, isForBinary, known bool) {
	switch name {
	case "race", "modcacherw", "buildvcs":
		return false, false, true
	case "tags", "mod", "modfile", "p":
		return true, false, true
	case "short", "failfast", "fullpath", "v":
		return false, true, true
	case "timeout", "run", "skip", "count", "parallel", "cpu", "shuffle":
		return true, true, true
	}
	return false, false, false
}

// VetFlags returns the analysers that a toolchain's `go test` runs, as its source lists them, or nil.
func VetFlags(goroot string) (flags []string) {
	source, _ := os.ReadFile(filepath.Join(goroot, "src", "cmd", "go", "internal", "test", "test.go"))
	_, list, _ := strings.Cut(string(source), "var defaultVetFlags = []string{")
	list, _, _ = strings.Cut(list, "\n}")
	for line := range strings.Lines(list) {
		if flag, err := strconv.Unquote(strings.TrimSuffix(strings.TrimSpace(line), ",")); err == nil {
			flags = append(flags, flag)
		}
	}
	return flags
}
