package github

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/treemark/treemark/classify"
	"github.com/treemark/treemark/internal/report/exit"
)

// A needed job is one entry of toJSON(needs).
type needed struct {
	Result  string
	Outputs map[string]string
}

// Gate judges the jobs in needs, which is toJSON(needs). Classes is the
// [github.jobs] table. It returns a line for each job, and a refusal unless
// each succeeded or was skipped because the plan said so.
func Gate(needs string, classes map[string]string) (lines []string, err error) {
	var jobs map[string]needed
	if err := json.Unmarshal([]byte(needs), &jobs); err != nil || jobs == nil {
		return nil, errors.New("NEEDS does not hold the jobs: set it to ${{ toJSON(needs) }} in the gate's step")
	}
	if problem := planProblem(jobs); problem != "" {
		return nil, exit.Refusal(problem)
	}
	for _, name := range slices.Sorted(maps.Keys(classes)) {
		if _, waitedFor := jobs[name]; !waitedFor {
			return nil, exit.Refusal(name + " is under [github.jobs] in treemark.toml, and the gate cannot see its result: " +
				"list it under the gate's needs")
		}
	}
	var refused []string
	for _, name := range slices.Sorted(maps.Keys(jobs)) {
		ok, verdict := true, "succeeded"
		switch result := jobs[name].Result; result {
		case "success":
		case "skipped":
			ok, verdict = judgeSkip(name, classes[name], jobs["plan"].Outputs)
		default:
			ok, verdict = false, fmt.Sprintf("ended in %q", result)
		}
		lines = append(lines, name+" "+verdict)
		if !ok {
			refused = append(refused, name)
		}
	}
	if refused != nil {
		return lines, exit.Refusal("the gate stays shut because of " + strings.Join(refused, ", ") +
			": see its log, then push a fix or re-run it")
	}
	return lines, nil
}

func planProblem(jobs map[string]needed) string {
	plan, hasPlan := jobs["plan"]
	if _, hasRun := jobs["run"]; !hasPlan || !hasRun {
		return "the gate must need both plan and run: list them under its needs"
	}
	if plan.Result != "success" {
		return fmt.Sprintf("plan ended in %q: see its log, then push a fix or re-run it", plan.Result)
	}
	for _, name := range []string{"run", classify.Code, classify.Docs} {
		if value := plan.Outputs[name]; value != "true" && value != "false" {
			return "plan's output " + name + " is missing: list it under the plan job's outputs"
		}
	}
	var matrix struct{ Include []json.RawMessage }
	err := json.Unmarshal([]byte(plan.Outputs["matrix"]), &matrix)
	if err != nil || (len(matrix.Include) > 0) != (plan.Outputs["run"] == "true") {
		return "plan's output matrix is missing, or disagrees with run: list it under the plan job's outputs"
	}
	return ""
}

func judgeSkip(job, tie string, outputs map[string]string) (ok bool, verdict string) {
	if job == "run" {
		tie = "run"
	}
	output, negated := strings.CutPrefix(tie, "!")
	switch value := outputs[output]; {
	case tie == "":
		return false, "was skipped, and no class explains that: tie it to one under [github.jobs] in treemark.toml"
	case value == fmt.Sprint(negated):
		return true, fmt.Sprintf("was skipped as planned (%s=%s)", output, value)
	case value == "":
		return false, "was skipped, and plan's output " + output + " is missing: list it under the plan job's outputs"
	default:
		return false, fmt.Sprintf("was skipped, though the plan has %s=%s", output, value)
	}
}
