package github

import (
	"encoding/json"
	"maps"
	"testing"
)

func TestGate(t *testing.T) {
	plan := func(result, run string, change func(map[string]string)) needed {
		outputs := map[string]string{"matrix": `{"include":[]}`, "run": run, "code": "false", "docs": "true"}
		if run == "true" {
			outputs["matrix"] = `{"include":[{"job":"verify"}]}`
		}
		if change != nil {
			change(outputs)
		}
		return needed{result, outputs}
	}
	without := func(name string) func(map[string]string) { return func(o map[string]string) { delete(o, name) } }
	runs, idle := plan("success", "true", nil), plan("success", "false", nil)
	success, skipped := needed{Result: "success"}, needed{Result: "skipped"}
	for name, c := range map[string]struct {
		jobs map[string]needed
		open bool
	}{
		"all succeeded":                {map[string]needed{"plan": runs, "run": success}, true},
		"nothing to run":               {map[string]needed{"plan": idle, "run": skipped}, true},
		"skip that a class explains":   {map[string]needed{"plan": runs, "run": success, "build": skipped}, true},
		"run failed":                   {map[string]needed{"plan": runs, "run": {Result: "failure"}}, false},
		"run cancelled":                {map[string]needed{"plan": runs, "run": {Result: "cancelled"}}, false},
		"run skipped against the plan": {map[string]needed{"plan": runs, "run": skipped}, false},
		"run not needed":               {map[string]needed{"plan": runs}, false},
		"plan not needed":              {map[string]needed{"run": success}, false},
		"no jobs":                      {map[string]needed{}, false},
		"plan failed":                  {map[string]needed{"plan": plan("failure", "true", nil), "run": success}, false},
		"plan skipped":                 {map[string]needed{"plan": skipped, "run": skipped}, false},
		"no run output":                {map[string]needed{"plan": plan("success", "false", without("run")), "run": skipped}, false},
		"no matrix output":             {map[string]needed{"plan": plan("success", "false", without("matrix")), "run": skipped}, false},
		"no class output":              {map[string]needed{"plan": runs, "run": success, "e2e": skipped}, false},
		"skip of an untied job":        {map[string]needed{"plan": runs, "run": success, "other": skipped}, false},
		"skip of a needed job":         {map[string]needed{"plan": runs, "run": success, "site": skipped}, false},
		"tied job failed":              {map[string]needed{"plan": runs, "run": success, "build": {Result: "failure"}}, false},
	} {
		needs, err := json.Marshal(c.jobs)
		if err != nil {
			t.Fatal(err)
		}
		ties := map[string]string{"build": "code", "site": "docs", "e2e": "web"}
		maps.DeleteFunc(ties, func(job, _ string) bool { return c.jobs[job].Result == "" })
		if _, err := Gate(string(needs), ties); (err == nil) != c.open {
			t.Errorf("%s: got %v, want open=%t", name, err, c.open)
		}
	}
}
