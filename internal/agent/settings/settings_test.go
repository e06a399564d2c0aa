package settings_test

import (
	"strings"
	"testing"

	"github.com/treemark/treemark/internal/agent/settings"
)

func TestFaultsInAgentsAndReviewers(t *testing.T) {
	const reviewer = "[reviewers.a]\nrun = 'x'\n"
	for text, want := range map[string]string{
		"[agent.rules]\nclean = 'allow'":                         `:2: agent.rules.clean: "allow" is unknown`,
		"[agent]\non_stop = 'hold'":                              `:2: agent.on_stop: "hold" is unknown`,
		"[review]\ngate = 'all'":                                 `:2: review.gate: "all" is unknown`,
		"[reviewers.a]\nprompt = 'p'":                            ":1: reviewers.a: a reviewer is a command or a subagent",
		"[reviewers.'a/b']\nrun = 'x'":                           "a name holds only",
		"[reviewers.a]\nagent = 'x'\ntimeout = '1m'":             ":3: reviewers.a.timeout",
		"[reviewers.a]\nagent = 'x'\n[reviewers.b]\nagent = 'x'": ":4: reviewers.b.agent",
		reviewer + "agent = 'y'":                                 "a reviewer is a command or a subagent",
		reviewer + "prompt = '../p'":                             ":3: reviewers.a.prompt",
		reviewer + "prompts = { docs = 'p' }":                    `"docs" is unknown`,
		reviewer + "kinds = ['docs']":                            `:3: reviewers.a.kinds: "docs" is unknown`,
		reviewer + "classes = ['web']":                           `:3: reviewers.a.classes: "web" is unknown`,
		reviewer + "classes = []":                                "would match no commit",
	} {
		if _, err := settings.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}
