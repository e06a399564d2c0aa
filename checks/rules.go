package checks

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/rules"
	"github.com/treemark/treemark/marker"
)

// planRules leaves out the rules for added lines: what is new depends on the
// change, so no marker of a tree may speak for them.
func planRules(ctx context.Context, s *Source, c Check) (*Work, error) {
	set := rules.Compile(s.Config, config.WholeFiles)
	files := set.Files(s.Listing)
	facts, warnings := s.declaredInputs(c)
	for _, rule := range set {
		text, err := json.Marshal(rule.Rule)
		if err != nil {
			return nil, err
		}
		facts = append(facts, marker.Fact{Kind: marker.Definition, Name: "the rule " + rule.ID, Value: marker.Hash(text)})
		if rule.Paths != nil && !slices.ContainsFunc(files, func(file git.Entry) bool { return rule.Covers(file.Path) }) {
			warnings = append(warnings, fmt.Sprintf("the rule %s covers no file: correct its paths, which start at the root, as in \"**/*.go\"", rule.ID))
		}
	}
	basis, err := s.basis(ctx, c, facts...)
	if err != nil {
		return nil, err
	}
	var warned []rules.Violation // in the files that this run has judged
	return &Work{
		Units: s.fileUnits(files, basis), Basis: basis, PerFile: true, Warnings: warnings,
		Run: func(ctx context.Context, r *Runner, units []*Unit) (err error) {
			warned, err = r.judgeFiles(ctx, set, units)
			return err
		},
		Conclude: func([]marker.Pass) (Conclusion, error) {
			if len(warned) == 0 {
				return Conclusion{}, nil
			}
			return Conclusion{Summary: strings.ReplaceAll("with warnings:\n"+rules.Listed(warned, 10), "\n", "\n  ")}, nil
		},
	}, nil
}

func (r *Runner) judgeFiles(ctx context.Context, set rules.Set, units []*Unit) (warnings []rules.Violation, err error) {
	files := make([]git.Entry, len(units))
	for i, unit := range units {
		files[i], _ = r.Source.Listing.Find(unit.Name)
	}
	verdicts, err := set.CheckFiles(ctx, r.Source.Repo, files)
	if err != nil {
		return nil, err
	}
	var failed []*Unit
	var blocking []rules.Violation
	for i, verdict := range verdicts {
		if slices.ContainsFunc(verdict.Violations, rules.Violation.Blocks) {
			failed = append(failed, units[i])
		} else {
			r.pass(units[i])
		}
		for _, violation := range verdict.Violations {
			if violation.Blocks() {
				blocking = append(blocking, violation)
			} else {
				warnings = append(warnings, violation)
			}
		}
	}
	if len(failed) > 0 {
		r.fail(Failure{Units: failed, Output: rules.Listed(slices.Concat(blocking, warnings), 200) + "\n" + rules.HowToExcuse(blocking[0].Rule) + "\n"})
	}
	return warnings, nil
}
