package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/classify"
)

// notNamed is the reason of a check that [Request.Only] leaves out.
const notNamed = "not named by --only"

// leftOut returns, for each of the tier's checks that a request does not run, why not.
func leftOut(settings map[string]checks.Settings, names []string, req Request) (map[string]string, error) {
	for _, name := range req.Only {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("this tree has no check %q: give --only one of %s", name, strings.Join(names, ", "))
		}
		if !req.Tier.Includes(settings[name].Tier) {
			return nil, fmt.Errorf("%s is not part of verify: run `treemark ci --only %[1]s`", name)
		}
	}
	reasons := map[string]string{}
	for _, name := range names {
		switch {
		case len(req.Only) > 0 && !slices.Contains(req.Only, name):
			reasons[name] = notNamed
		case req.Change != nil && !requires(*req.Change, settings[name]):
			reasons[name] = "this change does not touch " + triggers(settings[name])
		}
	}
	var include func(name string)
	include = func(name string) {
		for _, need := range settings[name].Needs {
			if reasons[need] != "" {
				delete(reasons, need)
				include(need)
			}
		}
	}
	for _, name := range names {
		if reasons[name] == "" && req.Tier.Includes(settings[name].Tier) {
			include(name)
		}
	}
	return reasons, nil
}

// skip adds to reasons the checks that [Request.Skip] leaves out, and returns their names.
func skip(
	reasons map[string]string, settings map[string]checks.Settings, names []string, req Request,
) (skipped, notes []string) {
	var leaveOut func(name, reason string)
	leaveOut = func(name, reason string) {
		if reasons[name] != "" || !req.Tier.Includes(settings[name].Tier) {
			return
		}
		reasons[name] = reason
		skipped = append(skipped, name)
		for _, other := range names {
			if slices.Contains(settings[other].Needs, name) {
				leaveOut(other, "it needs "+name+", which is skipped")
			}
		}
	}
	for _, name := range req.Skip {
		if slices.Contains(names, name) {
			leaveOut(name, "you asked to skip it")
		} else {
			known := strings.Join(names, ", ")
			notes = append(notes, fmt.Sprintf("there is no check %q to skip: the checks are %s", name, known))
		}
	}
	return skipped, notes
}

// requires reports whether a push or a pull request must pass a check.
func requires(change classify.Result, check checks.Settings) bool {
	switch {
	case change.Doubt != "":
		return true
	case check.When != nil:
		return slices.ContainsFunc(check.When, func(class string) bool { return change.Classes[class] })
	case check.Tier == checks.Verify, change.Classes[classify.Code]:
		return true
	}
	return slices.ContainsFunc(change.Paths, func(changed classify.Path) bool {
		named := check.Inputs.Match(changed.Path) || check.Files.Match(changed.Path)
		for _, p := range check.Packages {
			named = named || p.Inputs.Match(changed.Path)
		}
		return named
	})
}

func triggers(check checks.Settings) string {
	switch {
	case len(check.When) > 0:
		return strings.Join(check.When, " or ")
	case check.When != nil:
		return "any class that requires it"
	case check.Inputs != nil || check.Files != nil:
		return "code or its inputs"
	default:
		return "code"
	}
}
