package machine

import (
	"context"
	"strings"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/marker"
)

// A kind is all that is known about one kind of fact about the machine.
type kind struct {
	// resolve returns the present value of the fact with a name.
	resolve func(ctx context.Context, m *Machine, name string) (string, error)
	// subject is how a sentence calls such a fact. Its name goes in place of NAME.
	subject string
}

// kindOf is the table of kinds. It is a switch, so that no hook pays to build it.
func kindOf(k marker.Kind) (_ kind, known bool) {
	switch k {
	case marker.Platform:
		return kind{resolvePlatform, "the platform"}, true
	case marker.Env:
		return kind{resolveVariable, "the variable NAME"}, true
	case marker.Tool:
		return kind{resolveTool, "the program NAME"}, true
	case marker.Go:
		return kind{resolveToolchain, "Go's settings or the module's go line"}, true
	case marker.Carry:
		return kind{resolveCarry, "the carried NAME"}, true
	case marker.Outside:
		return kind{resolveOutside, "the module NAME"}, true
	case marker.Submodule:
		return kind{resolveSubmodule, "which submodules are cloned, or a filter of theirs,"}, true
	case marker.Conversion:
		return kind{resolveConversion, "git's NAME"}, true
	case marker.Path:
		return kind{resolvePath, "NAME"}, true
	case marker.Names:
		return kind{resolveNames, "the list of files in NAME"}, true
	case marker.Stamps:
		return kind{resolveStamps, "a file outside the tree"}, true
	case marker.Programs:
		return kind{resolvePrograms, "a program on PATH"}, true
	case marker.Environment:
		return kind{resolveEnvironment, "a variable"}, true
	case marker.History:
		return kind{resolveHistory, "NAME in git"}, true
	case marker.Port:
		return kind{resolvePort, "the server at NAME"}, true
	case marker.Lease:
		return kind{resolveLease, "NAME"}, true
	}
	return kind{}, false
}

// Describe puts the change of a fact about the machine into words. Verb is
// "changed", "was added" or "was removed".
func Describe(then, now marker.Fact, verb string) string {
	switch {
	case then.Value == Unsettled:
		verb = "changed during the last run"
	case then.Kind == marker.Go && verb == "changed" && GoVersion(then) != GoVersion(now):
		return "Go changed from " + GoVersion(then) + " to " + GoVersion(now)
	case then.Kind == marker.Go, then.Kind == marker.Submodule:
		verb = "changed"
	case then.Kind == marker.Environment:
		return describeEnvironment(then, now)
	case then.Kind == marker.History:
		return describeHistory(then.Name)
	case then.Kind == marker.Port:
		verb = "has come up"
	case then.Kind == marker.Lease:
		_, reason, _ := strings.Cut(then.Name, " ")
		return "its pass is over a day old, and " + reason
	}
	kind, _ := kindOf(then.Kind)
	return strings.Replace(kind.subject, "NAME", plaintext.QuoteIfUnsafe(then.Name), 1) + " " + verb
}

// GoVersion returns the version in a fact about the toolchain.
func GoVersion(toolchain marker.Fact) string {
	version, _, _ := strings.Cut(toolchain.Value, "/")
	return version
}

// SubmoduleRef names the fact of whether a submodule has been cloned.
func SubmoduleRef(s git.Submodule) marker.Ref {
	return marker.Ref{Kind: marker.Submodule, Name: s.Path + "\n" + s.Name}
}

func resolvePlatform(context.Context, *Machine, string) (string, error) { return Platform, nil }

func resolveVariable(_ context.Context, m *Machine, name string) (string, error) {
	return m.variable(name), nil
}

func resolveTool(_ context.Context, m *Machine, name string) (string, error) { return m.tool(name) }

func resolveToolchain(ctx context.Context, m *Machine, lines string) (string, error) {
	return m.toolchain(ctx, lines)
}

// resolveCarry conceals its digest, since a carried file may be a .env.
func resolveCarry(_ context.Context, m *Machine, pattern string) (string, error) {
	digest, err := m.digestMatching(m.repo.Root, pattern)
	return m.conceal(digest), err
}

func resolveOutside(_ context.Context, m *Machine, dir string) (string, error) {
	return m.digestMatching(m.fromRoot(dir), ".")
}

func resolveSubmodule(ctx context.Context, m *Machine, name string) (string, error) {
	path, name, _ := strings.Cut(name, "\n")
	clones := m.repo.SubmoduleClones(git.Submodule{Path: path, Name: name})
	if len(clones) == 0 {
		return marker.Absent, nil
	}
	filters, err := m.submoduleFilters(ctx, clones[0])
	return "cloned" + filters, err
}
