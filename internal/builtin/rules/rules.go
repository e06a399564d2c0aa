// Package rules is the check that holds whole files to the team's conventions.
package rules

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/policy/conventions"
	"github.com/treemark/treemark/marker"
)

// New returns the rules check, which exists as soon as there is a rule for it.
// It leaves out the rules for added lines: what is new depends on the change,
// so no marker of a tree may speak for them.
func New(cfg *config.Config) checks.Check {
	return checks.Check{
		Name: "rules", Doc: "Files follow the rules in treemark.toml.",
		Unit: checks.FileUnit, ReadOnly: true, NoSnapshot: true,
		Applies: func(*filetree.Listing) (bool, error) { return cfg.HasRules(config.WholeFiles), nil },
		Plan: func(ctx context.Context, in *checks.Input) (*checks.Plan, error) {
			return (&judge{set: conventions.Compile(cfg, config.WholeFiles), tree: in.Tree}).plan(ctx, in)
		},
	}
}

// A judge is the rules check of one tree.
type judge struct {
	set  conventions.Set
	tree checks.Tree
	// warned is the warnings in the files that this run has judged.
	warned []conventions.Violation
}

func (j *judge) plan(ctx context.Context, in *checks.Input) (*checks.Plan, error) {
	plan := &checks.Plan{Run: j.run, Conclude: j.conclude}
	files := j.set.Files(j.tree.Listing())
	var definitions marker.Manifest
	for _, rule := range j.set {
		text, err := json.Marshal(rule.Rule)
		if err != nil {
			return nil, err
		}
		definition := marker.Fact{Kind: marker.Definition, Name: "the rule " + rule.ID, Value: marker.Hash(text)}
		definitions = append(definitions, definition)
		isCovered := func(file filetree.Entry) bool { return rule.Covers(file.Path) }
		if rule.Paths != nil && !slices.ContainsFunc(files, isCovered) {
			plan.Warnings = append(plan.Warnings, fmt.Sprintf(
				`the rule %s covers no file: correct its paths, which start at the root, as in "**/*.go"`, rule.ID))
		}
	}
	var err error
	plan.Shared, err = in.SharedWith(ctx, nil, definitions...)
	plan.Units = checks.FileUnits(j.tree, files, plan.Shared)
	return plan, err
}

func (j *judge) run(ctx context.Context, _ checks.Exec, units []*checks.Unit, report checks.Reporter) error {
	files := make([]filetree.Entry, len(units))
	for i, unit := range units {
		files[i], _ = j.tree.Listing().Find(unit.Name)
	}
	verdicts, err := j.set.CheckFiles(ctx, j.tree, files)
	if err != nil {
		return err
	}
	var failed []*checks.Unit
	var blocking []conventions.Violation
	j.warned = nil
	for i, verdict := range verdicts {
		if slices.ContainsFunc(verdict.Violations, conventions.Violation.Blocks) {
			failed = append(failed, units[i])
		} else {
			checks.PassAll(report, units[i])
		}
		for _, violation := range verdict.Violations {
			if violation.Blocks() {
				blocking = append(blocking, violation)
			} else {
				j.warned = append(j.warned, violation)
			}
		}
	}
	if len(failed) > 0 {
		listed := conventions.Listed(slices.Concat(blocking, j.warned), 200)
		report.Fail(checks.Failure{Units: failed, Output: listed + "\n" + conventions.HowToSuppress(blocking[0].Rule) + "\n"})
	}
	return nil
}

func (j *judge) conclude([]marker.Pass) (checks.Conclusion, error) {
	if len(j.warned) == 0 {
		return checks.Conclusion{}, nil
	}
	summary := "with warnings:\n" + conventions.Listed(j.warned, 10)
	return checks.Conclusion{Summary: strings.ReplaceAll(summary, "\n", "\n  ")}, nil
}
