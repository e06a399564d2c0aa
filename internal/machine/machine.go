// Package machine answers what a pass depends on outside the tree: the
// environment that checks get, their tools, the Go toolchain, carried files,
// other files, history and servers. It gives the same answers in a hook, under
// Mage and in a shell.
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
	setting

	values sys.OncePerKey[marker.Ref, string]
	past   sys.OncePerKey[struct{}, *history]

	stampsMu sync.Mutex
	stamped  []stampedList
}

// A setting is what a machine shares with its fresh copies.
type setting struct {
	repo  *git.Repo
	cache *cache.Cache
	env   []string
	// tree and commit are what the facts about history are about. See [Machine.For].
	tree, commit string
	// objects is a view of the repository in which the tree can be read.
	objects *git.Repo
	// memo holds costly digests under a cheap signature of what they came from.
	memo func() *cache.Table
	// digests does the same for the files that checks were seen to use. They are
	// many, and a hook that finds a marker does not load them.
	digests func() *cache.Table
	secret  func() string
}

// New returns the machine for checks of repo.
func New(repo *git.Repo, c *cache.Cache) *Machine {
	m := &Machine{setting: setting{repo: repo, objects: repo, cache: c}}
	m.secret = sync.OnceValue(func() string { return findSecret(c) })
	m.rememberIn(c)
	m.setUpEnv()
	return m
}

func (m *Machine) rememberIn(c *cache.Cache) {
	m.memo = sync.OnceValue(func() *cache.Table { return c.LocalTable("machine") })
	m.digests = sync.OnceValue(func() *cache.Table { return c.LocalTable("outside files") })
}

// Fresh returns a machine that looks every fact up again.
func (m *Machine) Fresh() *Machine { return &Machine{setting: m.setting} }

// Distrustful is [Machine.Fresh] that also works every digest out again.
func (m *Machine) Distrustful() *Machine {
	fresh := m.Fresh()
	fresh.rememberIn(cache.InMemory())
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
