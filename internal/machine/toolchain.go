package machine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// goSettings are the values of `go env` that can change what a build or a test does.
var goSettings = []string{
	"GOVERSION", "GOOS", "GOARCH", "GOFLAGS", "GOEXPERIMENT", "GOFIPS140", "GODEBUG", "GO111MODULE",
	"GO386", "GOAMD64", "GOARM", "GOARM64", "GOMIPS", "GOMIPS64", "GOPPC64", "GORISCV64", "GOWASM",
	"CGO_ENABLED", "CC", "CXX", "CGO_CFLAGS", "CGO_CPPFLAGS", "CGO_CXXFLAGS", "CGO_FFLAGS", "CGO_LDFLAGS", "PKG_CONFIG",
}

// GoEnv returns the named values of `go env`, run in dir with env.
func (m *Machine) GoEnv(ctx context.Context, dir string, env []string, names ...string) (map[string]string, error) {
	program, err := m.LookPath("go")
	if err != nil {
		return nil, err
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, append([]string{"env", "-json"}, names...)...)
	cmd.Dir = dir
	cmd.Env = env
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("go does not work here (%w): %s", err, bytes.TrimSpace(stderr.Bytes())))
	}
	var values map[string]string
	if err := json.Unmarshal(out, &values); err != nil {
		return nil, fmt.Errorf("%s does not answer `go env -json`: %w", program, err)
	}
	return values, nil
}

// toolchain identifies the Go that a go.mod selects with the given lines, such
// as "go 1.26.0, toolchain go1.26.2": its version, then a hash of its settings.
func (m *Machine) toolchain(ctx context.Context, lines string) (string, error) {
	program, err := m.LookPath("go")
	if err != nil {
		return "", err
	}
	return m.remember(m.goSignature(program, lines), func() (string, error) {
		dir, err := sys.TempDir()
		if err != nil {
			return "", err
		}
		defer os.RemoveAll(dir)
		text := "module probe\n" + strings.ReplaceAll(lines, ", ", "\n") + "\n"
		if err := os.WriteFile(filepath.Join(dir, "go.mod"), []byte(text), 0o600); err != nil {
			return "", err
		}
		values, err := m.GoEnv(ctx, dir, append(m.Env(), "GOWORK=off", "PWD="+dir), goSettings...)
		if err != nil {
			return "", err
		}
		return values["GOVERSION"] + "/" + marker.Hash(fmt.Sprintf("%q", values)), nil
	})
}

// goSignature covers all that `go env` reads, which saves a hook from running
// it. It is empty for a version manager's shim, which could choose any Go.
func (m *Machine) goSignature(program, lines string) string {
	program, err := filepath.EvalSymlinks(program)
	if err != nil {
		return ""
	}
	root := filepath.Dir(filepath.Dir(program))
	if _, err := os.Stat(filepath.Join(root, "VERSION")); err != nil {
		return ""
	}
	files := signature(program, filepath.Join(root, "go.env"), goEnvFile(m.Getenv))
	if files == "" {
		return ""
	}
	variables := slices.DeleteFunc(m.Env(), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return !slices.Contains(goSettings, name) && name != "GOTOOLCHAIN" && name != "GOROOT"
	})
	slices.Sort(variables)
	// Go turns cgo off when it finds no C compiler.
	_, noGCC := m.LookPath("gcc")
	_, noClang := m.LookPath("clang")
	return marker.Hash(fmt.Sprintf("%s %q %q %t %t", files, lines, variables, noGCC == nil, noClang == nil))
}

// goEnvFile is the file that `go env -w` writes.
func goEnvFile(getenv func(string) string) string {
	file := getenv("GOENV")
	if dir, err := os.UserConfigDir(); file == "" && err == nil {
		return filepath.Join(dir, "go", "env")
	}
	return file
}

// GoFlags returns the user's GOFLAGS, from the environment or from `go env -w`, without running go.
func GoFlags(getenv func(string) string) string {
	var written string
	text, _ := os.ReadFile(goEnvFile(getenv))
	for line := range strings.Lines(string(text)) {
		if flags, ok := strings.CutPrefix(line, "GOFLAGS="); ok {
			written = strings.TrimSpace(flags)
		}
	}
	return cmp.Or(getenv("GOFLAGS"), written)
}
