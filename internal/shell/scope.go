package shell

import (
	"maps"
	"slices"
	"strings"
)

// maxVariables keeps the copying of scopes cheap.
const maxVariables = 200

// A scope is what is known of the shell at one point of the line. Its maps and
// slices are shared, and never changed in place.
type scope struct {
	dir      string
	previous string   // where `cd -` goes
	stack    []string // of pushd
	vars     map[string]string
	args     []string // $1 and on; nil if they are not known
	stdin    string
	wrappers []string // the programs that started this shell

	asRoot, substituted, managed bool
	// unreachable is set where the shell does not get to, such as after `exit`.
	unreachable bool
}

func (s scope) set(name, value string) scope {
	if _, isArray := s.vars[name+arraySuffix]; isArray {
		s.vars = withVariable(s.vars, name+arraySuffix, Unknown+terminator)
	}
	s.vars = withVariable(s.vars, name, value)
	return s
}

// An array is kept among the variables, as NAME[], with a terminator after each item.
const (
	arraySuffix = "[]"
	terminator  = "\x00"
)

func (s scope) setArray(name string, items []string) scope {
	var joined strings.Builder
	for _, item := range items {
		joined.WriteString(item + terminator)
	}
	s.vars = withVariable(s.vars, name+arraySuffix, joined.String())
	return s
}

func (s scope) array(name string) (items []string, ok bool) {
	joined, ok := s.vars[name+arraySuffix]
	if joined == "" {
		return nil, ok
	}
	return strings.Split(strings.TrimSuffix(joined, terminator), terminator), true
}

func withVariable(vars map[string]string, name, value string) map[string]string {
	_, known := vars[name]
	if !known && len(vars) >= maxVariables {
		return vars
	}
	changed := make(map[string]string, len(vars)+1)
	maps.Copy(changed, vars)
	changed[name] = value
	return changed
}

// either is what is known where two ways through the line meet.
func either(a, b scope) scope {
	if a.unreachable {
		return b
	}
	if b.unreachable {
		return a
	}
	if a.dir != b.dir {
		a.dir = Unknown
	}
	if a.previous != b.previous || !slices.Equal(a.stack, b.stack) {
		a.previous, a.stack = "", nil
	}
	if !slices.Equal(a.args, b.args) {
		a.args = nil
	}
	if !maps.Equal(a.vars, b.vars) {
		merged := map[string]string{}
		for _, vars := range []map[string]string{a.vars, b.vars} {
			for name, value := range vars {
				merged[name] = value
				if a.vars[name] != b.vars[name] {
					merged[name] = Unknown
				}
			}
		}
		a.vars = merged
	}
	return a
}

// An outcome is the scope after a command has succeeded, and after it has failed.
type outcome struct{ ok, failed scope }

func always(s scope) outcome { return outcome{s, s} }

func succeeds(s scope) outcome {
	failed := s
	failed.unreachable = true
	return outcome{s, failed}
}

func (o outcome) any() scope { return either(o.ok, o.failed) }
