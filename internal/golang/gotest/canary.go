package gotest

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// canarySource does one of each thing that must be seen, as early as it can.
const canarySource = `package canary

import (
	"os"
	"os/exec"
	"testing"
)

var _, _ = os.ReadFile("opened")

func init() {
	os.Stat("statted")
	os.ReadDir("listed")
	os.Getenv("CANARY")
	exec.LookPath("./sought")
	os.StartProcess("started", nil, new(os.ProcAttr))
}

func Test(*testing.T) {}
`

// Observable reports whether an [Observer] works with a toolchain. It leans on
// Go's internals, so each toolchain has to prove it once, on a small test. Env
// and buildFlags are those of the real run, which then reuses what was compiled.
func Observable(ctx context.Context, toolchain Toolchain, env, buildFlags []string) bool {
	proofs, err := sys.CacheDir("toolchains")
	if err != nil {
		return false
	}
	sources := loggerSource + canarySource
	proof := filepath.Join(proofs, marker.Hash(toolchain.Root+toolchain.Version+sources)+".observable")
	if _, err := os.Stat(proof); err == nil {
		return true
	}
	reads, err := runCanary(ctx, toolchain, env, buildFlags)
	if err != nil || !sawCanary(reads) {
		return false
	}
	_ = os.WriteFile(proof, nil, 0o600)
	return true
}

func sawCanary(reads *Reads) bool {
	if reads == nil {
		return false
	}
	var names []string
	for path := range reads.Paths {
		names = append(names, filepath.Base(path))
	}
	for _, name := range []string{"opened", "listed", "statted"} {
		if !slices.Contains(names, name) {
			return false
		}
	}
	return slices.Contains(reads.Variables, "CANARY") &&
		slices.Equal(reads.Programs, []string{"./sought"}) && reads.Subprocess
}

func runCanary(ctx context.Context, toolchain Toolchain, env, buildFlags []string) (*Reads, error) {
	dir, err := sys.TempDir()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	dir = sys.RealPath(dir)
	root := filepath.Join(dir, "canary")
	goroot, goEnv, err := toolchain.Overlayable()
	if err != nil {
		return nil, err
	}
	overlay, err := Overlay(dir, ObserverFiles(goroot))
	if err != nil {
		return nil, err
	}
	observer, err := NewObserver(root, dir)
	err = errors.Join(err, os.Mkdir(root, 0o700),
		os.WriteFile(filepath.Join(root, "go.mod"), []byte("module canary\n\ngo 1.21\n"), 0o600),
		os.WriteFile(filepath.Join(root, "canary_test.go"), []byte(canarySource), 0o600))
	if err != nil {
		return nil, err
	}
	ownFlags := []string{overlay, "-count=1", "-vet=off", "-mod=readonly", "-modfile=", "."}
	args := slices.Concat([]string{"test"}, buildFlags, ownFlags)
	cmd := sys.Command(ctx, filepath.Join(goroot, "bin", "go"), args...)
	cmd.Dir = root
	cmd.Env = slices.Concat(env, goEnv, observer.Env, []string{"GOWORK=off", "GOTOOLCHAIN=local", "PWD=" + root})
	if err := sys.Run(cmd); err != nil {
		return nil, err
	}
	return observer.Reads()["."], nil
}
