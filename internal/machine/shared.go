package machine

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// Another machine's pass stands for one here only if both have the same settings. Their platforms,
// toolchains and files differ, which is the point of running there. What must agree is what decides
// whether a test runs at all: the variables, Go's flags, and whether what it looked for is there.

// Settings turns the facts of a pass here into ones that another machine can check with [Machine.Shares].
// Digests of variables are keyed with a nonce that both know.
func (m *Machine) Settings(ctx context.Context, facts marker.Manifest, nonce string) (settings marker.Manifest) {
	add := func(kind marker.Kind, name string) {
		ref := marker.Ref{Kind: kind, Name: name}
		settings = append(settings, marker.Fact{Kind: kind, Name: name, Value: m.settingValue(ctx, ref, nonce)})
	}
	for _, fact := range slices.Concat(facts, m.absentBehind(facts)) {
		isMissing := fact.Value == marker.Absent || fact.Value == Missing
		switch {
		case fact.Kind == marker.Env && !isOwnToMachine(fact.Name), fact.Kind == marker.Environment:
			add(fact.Kind, fact.Name)
		case fact.Kind == marker.Go:
			add(fact.Kind, "")
		case fact.Kind == marker.Lease, fact.Kind == marker.History, fact.Kind == marker.Port:
			settings = append(settings, fact)
		case fact.Kind == marker.Tool && isMissing:
			add(fact.Kind, fact.Name)
		case fact.Kind == marker.Path && isMissing:
			name, isAtHome := strings.CutPrefix(fact.Name, sys.RealPath(m.Getenv("HOME"))+"/")
			if isAtHome && !isToolSetting(name) {
				add(fact.Kind, name)
			}
		}
	}
	return settings.Sorted()
}

// absentBehind undoes [Machine.Compact] for the paths at which nothing is.
func (m *Machine) absentBehind(facts marker.Manifest) (absent marker.Manifest) {
	for _, fact := range facts {
		if fact.Kind != marker.Stamps {
			continue
		}
		list, _ := m.cache.Memo("paths " + fact.Name)
		for path := range strings.SplitSeq(string(list), "\x00") {
			if !sys.Exists(path) {
				absent = append(absent, marker.Fact{Kind: marker.Path, Name: path, Value: marker.Absent})
			}
		}
	}
	return absent
}

// Shares compares another machine's [Machine.Settings] with this one's. It returns
// the facts that hold for as long as they agree, or else says how they differ.
func (m *Machine) Shares(
	ctx context.Context, settings marker.Manifest, nonce string,
) (_ marker.Manifest, difference string) {
	var here marker.Manifest
	for _, there := range settings {
		ref := there.Ref()
		switch there.Kind {
		case marker.Lease, marker.History, marker.Port:
			if !m.Holds(ctx, marker.Manifest{there}) {
				return nil, describeUnshared(there, "")
			}
		case marker.Env, marker.Environment, marker.Go, marker.Tool, marker.Path:
			if value := m.settingValue(ctx, ref, nonce); value != there.Value {
				return nil, describeUnshared(there, value)
			}
		default:
			return nil, "it rests on something that cannot be compared"
		}
		for _, own := range m.refsBehind(ctx, ref) {
			fact, err := m.Fact(ctx, own)
			if err != nil {
				return nil, err.Error()
			}
			here = append(here, fact)
		}
	}
	return here.Sorted(), ""
}

// refsBehind names the facts of this machine that a setting comes from.
func (m *Machine) refsBehind(ctx context.Context, setting marker.Ref) []marker.Ref {
	switch {
	case setting.Kind == marker.Path:
		return []marker.Ref{{Kind: marker.Path, Name: filepath.Join(m.Getenv("HOME"), setting.Name)}}
	case setting.Kind == marker.Go && m.goFlags(ctx) == "":
		return []marker.Ref{{Kind: marker.Env, Name: "GOFLAGS"}}
	}
	return []marker.Ref{setting}
}

// settingValue returns this machine's value of a setting.
func (m *Machine) settingValue(ctx context.Context, ref marker.Ref, nonce string) string {
	digest := func(variable string) string {
		value, isSet := m.lookupEnv(variable)
		return marker.Hash(nonce + variable + strconv.FormatBool(isSet) + value)
	}
	switch ref.Kind {
	case marker.Env:
		return digest(ref.Name)
	case marker.Environment:
		var entries []string
		for _, name := range slices.DeleteFunc(m.variablesOf(ref.Name), isOwnToMachine) {
			entries = append(entries, name+"="+digest(name))
		}
		return strings.Join(entries, ",")
	case marker.Go:
		return marker.Hash(m.goFlags(ctx))
	case marker.Tool:
		_, err := m.LookPath(ref.Name)
		return strconv.FormatBool(err == nil)
	default:
		return strconv.FormatBool(sys.Exists(filepath.Join(m.Getenv("HOME"), ref.Name)))
	}
}

// goFlags returns those of Go's settings that choose what is built on any platform. It is "" if none is set.
func (m *Machine) goFlags(ctx context.Context) string {
	flags, _ := m.values.Get(marker.Ref{Name: "go flags"}, func() (string, error) {
		values, _ := m.GoEnv(ctx, os.TempDir(), append(m.Env(), "GOTOOLCHAIN=local"), "GOFLAGS", "GOEXPERIMENT")
		return strings.TrimSpace(values["GOFLAGS"] + "\n" + values["GOEXPERIMENT"]), nil
	})
	return flags
}

// isOwnToMachine reports whether a variable says only who the user is, or where a machine keeps things.
func isOwnToMachine(variable string) bool {
	own := []string{"HOME", "USER", "LOGNAME", "HOSTNAME", "MAIL", "MOTD_SHOWN", "SHELL", "TERM", "TMPDIR",
		"LANG", "LANGUAGE", "GOPATH", "GOBIN", "GOCACHE", "GOMODCACHE", "GOENV", "GOPROXY",
		"GOTOOLCHAIN", "GOLANG_VERSION", "MANPATH", "INFOPATH"}
	return slices.Contains(own, variable) || strings.HasPrefix(variable, "XDG_") || strings.HasPrefix(variable, "LC_") ||
		strings.HasPrefix(variable, "HOMEBREW_")
}

// isToolSetting reports whether a path from the home directory is one that git, go or a shell looks for on every run.
func isToolSetting(name string) bool {
	prefixes := []string{".gitconfig", ".config/git", ".config/go", "go/", ".local/bin/", "bin/",
		".tool-versions", ".config/mise"}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func describeUnshared(there marker.Fact, valueHere string) string {
	switch there.Kind {
	case marker.Env:
		return "the variable " + there.Name + " differs there"
	case marker.Environment:
		names := differingKeys(parseEnvironment(there.Value), parseEnvironment(valueHere))
		return "it may read any variable, and these differ there: " + strings.Join(names, ", ") +
			" (list those that never matter in ignore_env)"
	case marker.Go:
		return "GOFLAGS or GOEXPERIMENT differs there"
	case marker.History:
		return "it may read git's history, which is not sent"
	case marker.Path:
		return "~/" + there.Name + " is missing there"
	case marker.Lease:
		return "its pass there is over a day old"
	}
	return there.Name + " is missing there"
}
