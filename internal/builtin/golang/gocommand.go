package golang

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
)

// Env returns what a run needs to know of the toolchain that works in dir.
func (s *Suite) Env(ctx context.Context, x checks.Exec, dir string, env []string) (map[string]string, error) {
	return s.goEnvs.Get(fmt.Sprintf("%q", env), func() (map[string]string, error) {
		return goEnv(ctx, x, dir, env, "GOROOT", "GOVERSION", "GOMODCACHE", "GOFLAGS")
	})
}

func goEnv(ctx context.Context, x checks.Exec, dir string, env []string, names ...string) (map[string]string, error) {
	var out bytes.Buffer
	args := append([]string{"go", "env", "-json"}, names...)
	exit, err := x.Run(ctx, checks.Command{Dir: dir, Env: env, Args: args, Stdout: &out})
	if err != nil {
		return nil, err
	}
	var values map[string]string
	if exit.Code != 0 || json.Unmarshal(out.Bytes(), &values) != nil {
		return nil, fmt.Errorf("go does not work here: %s", strings.TrimSpace(exit.Output))
	}
	return values, nil
}

// InfrastructureError tells a go command that could not do its job from one that found a
// fault in the tree.
func InfrastructureError(output string) error {
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		has := func(texts ...string) bool {
			return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(line, text) })
		}
		switch {
		case has("dial tcp", "proxyconnect", "i/o timeout", "TLS handshake", "connection reset"),
			has("disabled by GOPROXY=off", "toolchain not available"),
			has("reading http") && has(": 401 ", ": 403 ", ": 407 ", ": 429 ", ": 500 ", ": 502 ", ": 503 ", ": 504 "):
			return fmt.Errorf("go could not download a module (%s): check the network and GOPROXY, then run again", line)
		case has("requires go >= "):
			return fmt.Errorf("this Go is too old (%s): install a newer one, or set GOTOOLCHAIN=auto", line)
		case has("no space left on device"):
			return fmt.Errorf("the disk is full (%s): free some space, then run again", line)
		}
	}
	return nil
}
