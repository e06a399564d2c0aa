package main

import (
	"fmt"
	"path/filepath"
)

// githubPlan times the plan of a pull request that changes 10,000 files.
func githubPlan(b *bench) {
	r := b.fileRepo(15_000)
	r.settle()
	base := r.sh("git rev-parse HEAD")
	header("Change", "`github plan`")
	for _, extension := range []string{"js", "md"} {
		r.sh("git switch -q --detach " + base)
		for i := range 10_000 {
			r.write(fmt.Sprintf("new/part%d/file%d.%s", i/20, i, extension), fmt.Sprintln(i))
		}
		r.settle()
		r.write(".git/event.json", fmt.Sprintf(`{"pull_request": {"base": {"sha": %q}, "head": {"sha": %q}}}`, base, r.sh("git rev-parse HEAD")))
		plan := r.treemark("github", "plan")
		plan.env = []string{"GITHUB_EVENT_NAME=pull_request", "GITHUB_EVENT_PATH=" + filepath.Join(r.path, ".git", "event.json")}
		row("10,000 ."+extension+" files", show(race(9, nil, plan)[0]))
	}
}

func rules(b *bench)  {}
func agents(b *bench) {}
