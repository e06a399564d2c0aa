package github

import (
	"fmt"
	"slices"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/engine"
)

// maxLegs is GitHub's limit. A larger matrix never starts.
const maxLegs = 256

// A Leg is one entry of the matrix.
type Leg struct {
	Job string `json:"job"`
	OS  string `json:"os"`
	Go  string `json:"go"` // "" is the workflow's default

	checks []string
	shard  *engine.Shard
}

// legs divides a tree's checks among jobs. It does not depend on the change,
// so a job's name means the same to plan and to run.
func legs(cfg *config.Config, outcomes []*engine.CheckOutcome) ([]Leg, error) {
	systems := cfg.GitHub.OS
	if len(systems) == 0 {
		systems = []string{"ubuntu-latest"}
	}
	all := []Leg{{Job: string(checks.Verify), OS: systems[0]}}
	for _, check := range outcomes {
		settings := cfg.Checks[check.Name]
		switch {
		case settings.Tier == checks.Verify && settings.When == nil && settings.OS == nil:
			all[0].checks = append(all[0].checks, check.Name)
		case check.Name == "test":
			tests, err := testLegs(cfg, runnersOf(settings, systems))
			if err != nil {
				return nil, err
			}
			all = append(all, tests...)
		default:
			all = append(all, legOnEach(runnersOf(settings, systems[:1]), check.Name)...)
		}
	}
	if all[0].checks == nil {
		all = all[1:]
	}
	if len(all) > maxLegs {
		return nil, tooMany(cfg, len(all))
	}
	for i, leg := range all {
		// A leg named gate would report under the name of the required check.
		if leg.Job == "gate" || slices.ContainsFunc(all[:i], func(other Leg) bool { return other.Job == leg.Job }) {
			return nil, cfg.ErrorAt([]string{"checks", leg.checks[0]},
				"the workflow has a job "+leg.Job+" already: rename the check")
		}
	}
	return all, nil
}

// runnersOf returns the runners that a check names, or else the usual ones.
func runnersOf(check checks.Settings, usual []string) []string {
	if check.OS != nil {
		return check.OS
	}
	return usual
}

// legOnEach gives a check one leg on each system.
func legOnEach(systems []string, check string) []Leg {
	var all []Leg
	for _, system := range systems {
		leg := Leg{Job: check, OS: system, checks: []string{check}}
		if len(systems) > 1 {
			leg.Job += "-" + system
		}
		all = append(all, leg)
	}
	return all
}

func tooMany(cfg *config.Config, count int) error {
	return cfg.ErrorAt([]string{"github"}, fmt.Sprintf(
		"the matrix would have %d legs, and GitHub allows %d: lower shards, or list fewer under os or go", count, maxLegs))
}

func testLegs(cfg *config.Config, systems []string) (all []Leg, err error) {
	versions := cfg.GitHub.Go
	if len(versions) == 0 {
		versions = []string{""}
	}
	shards := 1
	if cfg.GitHub.Shards != nil {
		shards = *cfg.GitHub.Shards
	}
	if count := len(systems) * len(versions) * shards; count > maxLegs {
		return nil, tooMany(cfg, count)
	}
	if whyUnsharded(cfg) != "" {
		shards = 1
	}
	for _, onSystem := range legOnEach(systems, "test") {
		for _, version := range versions {
			for index := range shards {
				leg := onSystem
				leg.Go = version
				if len(versions) > 1 {
					leg.Job += "-go" + version
				}
				if shards > 1 {
					leg.Job += fmt.Sprintf("-%dof%d", index+1, shards)
					leg.shard = &engine.Shard{Index: index, Count: shards}
				}
				all = append(all, leg)
			}
		}
	}
	return all, nil
}

// whyUnsharded says why the tests stay in one piece although shards is set.
func whyUnsharded(cfg *config.Config) string {
	switch test := cfg.Checks["test"]; {
	case cfg.GitHub.Shards == nil || *cfg.GitHub.Shards == 1:
		return ""
	case test.Run != "":
		return "a custom test check cannot be split by package"
	case test.Coverage != nil && test.Coverage.Threshold > 0:
		return "the coverage threshold needs every package in one job"
	}
	return ""
}
