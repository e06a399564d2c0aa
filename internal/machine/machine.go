// Package machine answers what a pass depends on outside the tree: the
// environment that checks get, their tools, the Go toolchain and carried files.
// It gives the same answers in a hook, under Mage and in a shell.
package machine

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"github.com/treemark/treemark/internal/cache"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// A Machine is this computer as first seen: it looks each fact up once. Take a
// [Machine.Fresh] one for each run.
type Machine struct {
	repo *git.Repo
	env  []string
	// memo holds costly digests under a cheap signature of what they came from.
	memo   func() *cache.Table
	secret func() string

	values sys.OncePerKey[marker.Ref, string]
}

// New returns the machine for checks of repo.
func New(repo *git.Repo, c *cache.Cache) *Machine {
	m := &Machine{
		repo:   repo,
		memo:   sync.OnceValue(func() *cache.Table { return c.LocalTable("machine") }),
		secret: sync.OnceValue(func() string { return findSecret(c) }),
	}
	m.setUpEnv()
	return m
}

// Fresh returns a machine that looks every fact up again.
func (m *Machine) Fresh() *Machine {
	return &Machine{repo: m.repo, env: m.env, memo: m.memo, secret: m.secret}
}

// Distrustful is [Machine.Fresh] that also works every digest out again.
func (m *Machine) Distrustful() *Machine {
	fresh := m.Fresh()
	fresh.memo = sync.OnceValue(func() *cache.Table { return cache.InMemory().LocalTable("machine") })
	return fresh
}

// Platform is the operating system and architecture.
const Platform = runtime.GOOS + "/" + runtime.GOARCH

// PlatformFact is what every pass on this machine depends on.
func PlatformFact() marker.Fact { return marker.Fact{Kind: marker.Platform, Value: Platform} }

// Fact returns a fact of the machine with its present value.
func (m *Machine) Fact(ctx context.Context, ref marker.Ref) (marker.Fact, error) {
	value, err := m.values.Get(ref, func() (string, error) {
		kind, known := kindOf(ref.Kind)
		if !known {
			return "", fmt.Errorf("%q is not a kind of fact about the machine", ref.Kind)
		}
		return kind.resolve(ctx, m, ref.Name)
	})
	return marker.Fact{Kind: ref.Kind, Name: ref.Name, Value: value}, err
}

// Holds reports whether all the facts are known to be true now.
func (m *Machine) Holds(ctx context.Context, facts marker.Manifest) bool {
	for _, fact := range facts {
		if now, err := m.Fact(ctx, fact.Ref()); err != nil || now != fact {
			return false
		}
	}
	return true
}

// remember returns what compute gave for the same signature before. An empty
// signature means that there is no cheap way to tell.
func (m *Machine) remember(signature string, compute func() (string, error)) (string, error) {
	if signature == "" {
		return compute()
	}
	if value, ok := m.memo().Get(signature); ok {
		return value, nil
	}
	value, err := compute()
	if err == nil {
		m.memo().Set(signature, value)
		m.memo().Save()
	}
	return value, err
}
