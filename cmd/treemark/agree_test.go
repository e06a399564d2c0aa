package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/treemark/treemark/internal/dev/gittest"
)

// Each check logs its name, which is also its job's but for the first.
const agreeConfig = `modules = []
[classes.docs]
exclude = ["docs/examples/**"]
[classes.web]
include = ["web/**"]
[checks]
always = { cache = false, run = "echo verify >>$LOG" }
code   = { cache = false, run = "echo code >>$LOG", tier = "ci" }
spell  = { cache = false, run = "echo spell >>$LOG", when = ["docs"] }
site   = { cache = false, run = "echo site >>$LOG", tier = "ci", when = ["web"] }
book   = { cache = false, run = "echo book >>$LOG", tier = "ci", inputs = ["docs/book/**"] }
`

// TestPushAndPlanAgree makes random branches off a moving default branch. The
// checks that pre-push runs must be the jobs that the pull request plans.
func TestPushAndPlanAgree(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	repo, scratch := gittest.New(t), t.TempDir()
	log, event, output := filepath.Join(scratch, "log"), filepath.Join(scratch, "event"), filepath.Join(scratch, "output")
	repo.Env = append(repo.Env, "LOG="+log, "GITHUB_EVENT_NAME=pull_request", "GITHUB_EVENT_PATH="+event, "GITHUB_OUTPUT="+output)
	treemark := func(stdin string, args ...string) {
		cmd := repo.Command("treemark", args...)
		cmd.Stdin = strings.NewReader(stdin)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("treemark %q: %v\n%s", args, err, out)
		}
	}
	files := []string{"README.md", "LICENSE", "docs/a.txt", "docs/b c.md", "docs/book/one.md", "docs/examples/x.md", "web/help.md",
		"web/app.js", "pkg/embedded.md", "pkg/plain.md", "pkg/testdata/case.md", "文档.md"}
	repo.Write("treemark.toml", agreeConfig)
	repo.Write("pkg/pkg.go", "package pkg\n\n//go:embed embedded.md\nvar text string\n")
	for _, file := range files {
		repo.Write(file, file)
	}
	start := repo.Commit("Start")
	repo.Write("main.c", "main has moved on")
	main := repo.Commit("Move on")
	repo.Git("remote", "add", "origin", scratch)
	repo.Git("update-ref", "refs/remotes/origin/main", main)

	outcomes := map[string]bool{}
	for i := range 30 {
		repo.Git("switch", "-q", "--detach", start)
		var head string
		for _, n := range random.Perm(len(files))[:1+random.IntN(2)] {
			switch file := files[n]; random.IntN(4) {
			case 0:
				repo.Git("rm", "-q", file)
			case 1:
				repo.Git("mv", file, fmt.Sprint(n, []string{".md", ".txt"}[random.IntN(2)]))
			default:
				repo.Write(file, fmt.Sprint(i))
			}
			head = repo.Commit("Change")
		}
		_, _ = os.Remove(log), os.Remove(output)
		treemark(fmt.Sprintf("HEAD %s refs/heads/topic %s\n", head, strings.Repeat("0", len(head))), "hook", "pre-push", "origin", scratch)
		logged, _ := os.ReadFile(log)
		pushed := slices.Sorted(slices.Values(strings.Fields(string(logged))))

		repo.Git("switch", "-q", "--detach", main)
		repo.Git("merge", "-q", "--no-edit", head)
		repo.In(scratch).Write("event", fmt.Sprintf(`{"pull_request":{"base":{"ref":"main","sha":%q},"head":{"sha":%q}},"repository":{"default_branch":"main"}}`, start, head))
		treemark("", "github", "plan")
		if diff := cmp.Diff(pushed, plannedJobs(t, output)); diff != "" {
			t.Fatalf("they disagree (-push +plan) on\n%s\n%s", repo.Git("diff", "--name-status", start, head), diff)
		}
		outcomes[strings.Join(pushed, " ")] = true
	}
	if len(outcomes) < 4 {
		t.Errorf("the changes led to only these outcomes: %v", outcomes)
	}
}

func plannedJobs(t *testing.T, output string) (jobs []string) {
	t.Helper()
	text, _ := os.ReadFile(output)
	first, _, _ := strings.Cut(string(text), "\n")
	var matrix struct{ Include []struct{ Job string } }
	if err := json.Unmarshal([]byte(strings.TrimPrefix(first, "matrix=")), &matrix); err != nil {
		t.Fatal(err)
	}
	for _, leg := range matrix.Include {
		jobs = append(jobs, leg.Job)
	}
	slices.Sort(jobs)
	return jobs
}
