// Package host answers what a pass depends on outside the tree: the
// environment that checks get, their tools, the Go toolchain and carried files.
// It gives the same answers in a hook, under Mage and in a shell.
package host

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/marker"
)

// rulesVersion must grow whenever a built-in check could judge a tree
// differently than before, or a key gains an input.
const rulesVersion = "2"

// A Host is the machine as first seen: it looks each fact up once.
type Host struct {
	repo *git.Repo
	env  []string
	// memo holds costly digests under a cheap signature of what they came from.
	memo func() *marker.Table

	mu     sync.Mutex
	values map[marker.Fact]func() (string, error)
}

// New returns the host for checks of repo.
func New(repo *git.Repo, store *marker.Store) *Host {
	env := slices.DeleteFunc(git.CleanEnv(os.Environ()), func(v string) bool {
		return strings.HasPrefix(v, "MAGEFILE_") || strings.HasPrefix(v, "TREEMARK_SHIM=") || strings.HasPrefix(v, "TREEMARK_OBSERVE")
	})
	h := &Host{repo: repo, env: env, memo: sync.OnceValue(func() *marker.Table { return store.Table("host") })}
	h.env = append(h.env, "PATH="+h.searchPath())
	// A workspace file in the worktree is the same one in every worktree.
	if work := h.Getenv("GOWORK"); filepath.IsAbs(work) {
		if rel, err := filepath.Rel(repo.Root, work); err == nil && filepath.IsLocal(rel) {
			h.env = append(h.env, "GOWORK="+filepath.ToSlash(rel))
		}
	}
	return h
}

// Fresh returns a host that looks every fact up again.
func (h *Host) Fresh() *Host { return &Host{repo: h.repo, env: h.env, memo: h.memo} }

// Env is the environment that every check starts from.
func (h *Host) Env() []string { return slices.Clone(h.env) }

// Getenv returns a variable of [Host.Env].
func (h *Host) Getenv(name string) string {
	value, _ := h.lookupEnv(name)
	return value
}

func (h *Host) lookupEnv(name string) (string, bool) {
	for _, v := range slices.Backward(h.env) {
		key, value, _ := strings.Cut(v, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}

// Keyable reports whether a variable may be part of a key. The others differ
// between a shell, Mage and a hook without changing what a check finds.
func Keyable(variable string) bool {
	return !slices.Contains([]string{"PATH", "PWD", "OLDPWD", "SHLVL", "_", "GOROOT"}, variable)
}

// Platform is the operating system and architecture.
const Platform = runtime.GOOS + "/" + runtime.GOARCH

// RulesFact is the version of Treemark's own rules.
func RulesFact() marker.Fact { return marker.Fact{Kind: marker.Rules, Value: rulesVersion} }

// Basis is what every pass on this machine depends on.
func Basis() marker.Manifest {
	return marker.Manifest{RulesFact(), {Kind: marker.Platform, Value: Platform}}
}

// Fact returns a fact of the machine with its present value.
func (h *Host) Fact(ctx context.Context, kind marker.Kind, name string) (marker.Fact, error) {
	fact := marker.Fact{Kind: kind, Name: name}
	h.mu.Lock()
	lookup, ok := h.values[fact]
	if !ok {
		if h.values == nil {
			h.values = map[marker.Fact]func() (string, error){}
		}
		lookup = sync.OnceValues(func() (string, error) { return h.value(ctx, kind, name) })
		h.values[fact] = lookup
	}
	h.mu.Unlock()
	var err error
	fact.Value, err = lookup()
	return fact, err
}

// Holds reports whether all the facts are known to be true now.
func (h *Host) Holds(ctx context.Context, facts marker.Manifest) bool {
	for _, fact := range facts {
		if now, err := h.Fact(ctx, fact.Kind, fact.Name); err != nil || now != fact {
			return false
		}
	}
	return true
}

// SubmoduleName is the name of a submodule's fact.
func SubmoduleName(s git.Submodule) string { return s.Path + "\n" + s.Name }

func (h *Host) value(ctx context.Context, kind marker.Kind, name string) (string, error) {
	switch kind {
	case marker.Platform:
		return Platform, nil
	case marker.Rules:
		return rulesVersion, nil
	case marker.Env:
		if value, ok := h.lookupEnv(name); ok {
			return marker.Hash(value), nil
		}
		return "unset", nil
	case marker.Tool:
		return h.tool(name)
	case marker.Go:
		return h.toolchain(ctx, name)
	case marker.Carry:
		_, files, err := Matching(h.repo.Root, name)
		if err != nil {
			return "", err
		}
		return h.digest(h.repo.Root, files)
	case marker.Outside:
		_, files, err := Matching(name, ".")
		if err != nil {
			return "", err
		}
		return h.digest(name, files)
	case marker.Submodule:
		path, name, _ := strings.Cut(name, "\n")
		return strconv.FormatBool(len(h.repo.SubmoduleDirs(git.Submodule{Path: path, Name: name})) > 0), nil
	default:
		return "", fmt.Errorf("%q is not a kind of fact about the machine", kind)
	}
}

// remember returns what compute gave for the same signature before. An empty
// signature means that there is no cheap way to tell.
func (h *Host) remember(signature string, compute func() (string, error)) (string, error) {
	if signature == "" {
		return compute()
	}
	if value, ok := h.memo().Get(signature); ok {
		return value, nil
	}
	value, err := compute()
	if err == nil {
		h.memo().Set(signature, value)
		h.memo().Save()
	}
	return value, err
}
