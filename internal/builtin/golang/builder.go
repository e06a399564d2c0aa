package golang

import (
	"context"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/sys"
)

// A builder is how to compile a module's packages in a snapshot.
type builder struct {
	exec   checks.Exec
	module *goModule
	env    []string
	// settings is as [Suite.Env] gives them, and goFlags is their GOFLAGS.
	settings map[string]string
	goFlags  []string
	// flags keeps Go's build cache from reusing what was compiled with other included files.
	flags []string
}

func (m *goModule) builder(ctx context.Context, x checks.Exec) (*builder, error) {
	b := &builder{exec: x, module: m, env: m.env(x)}
	var err error
	if b.settings, err = m.suite.Env(ctx, x, m.Dir, b.env); err != nil {
		return nil, err
	}
	b.goFlags = strings.Fields(b.settings["GOFLAGS"])
	// That cache notices only the files in a package's own directory.
	define := "-DTREEMARK_" + m.native.Value
	hasCgo := false
	for _, importPath := range m.nativePackages() {
		hasCgo = hasCgo || m.graph[importPath].Cgo
		if m.graph[importPath].Assembly {
			b.flags = append(b.flags, "-asmflags="+importPath+"=-D=TREEMARK_"+m.native.Value)
		}
	}
	if hasCgo {
		// To answer this, go starts the C compiler, so it is asked only here.
		cgo, err := goEnv(ctx, x, m.Dir, b.env, "CGO_CPPFLAGS")
		b.env = append(b.env, "CGO_CPPFLAGS="+cgo["CGO_CPPFLAGS"]+" "+define)
		return b, err
	}
	return b, nil
}

// cacheFlags is [builder.flags] for a command that also has the user's flags.
// A user's own -asmflags would replace ours, so then everything is compiled again.
func (b *builder) cacheFlags(userFlags []string) []string {
	if len(b.flags) > 0 && hasFlag(slices.Concat(b.goFlags, userFlags), "asmflags") {
		return []string{"-a"}
	}
	return b.flags
}

// run runs a go command in the module.
func (b *builder) run(ctx context.Context, args ...[]string) (checks.Exit, error) {
	return b.exec.Run(ctx, checks.Command{Dir: b.module.Dir, Env: b.env, Args: slices.Concat(args...)})
}

// compile compiles packages, without their tests, and links nothing.
func (b *builder) compile(ctx context.Context, settings checks.Settings, importPaths []string) (checks.Exit, error) {
	for _, batch := range sys.Batches(importPaths, b.env) {
		list := []string{"go", "list", "-export", "-buildvcs=false", "-f={{/* nothing */}}"}
		if exit, err := b.run(ctx, list, buildFlags(settings), b.cacheFlags(settings.Flags), batch); err != nil || exit.Code != 0 {
			return exit, err
		}
	}
	return checks.Exit{}, nil
}
