// Package github is the three jobs of the GitHub Actions workflow (plan, run
// and gate), and the workflow file itself.
package github

import (
	"context"
	"encoding/json"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/treemark/treemark/internal/git"
)

// An Event is what started the workflow: the few fields of its payload that matter.
type Event struct {
	Name string `json:"-"`

	Ref        string `json:"ref"`
	Deleted    bool   `json:"deleted"`
	Repository struct {
		DefaultBranch string `json:"default_branch"`
	} `json:"repository"`
	PullRequest struct {
		Title      string `json:"title"`
		Merged     bool   `json:"merged"`
		Base, Head struct{ Ref, SHA string }
	} `json:"pull_request"`
}

// ReadEvent reads the runner's event. What cannot be read stays empty, which
// plans everything.
func ReadEvent() Event {
	var event Event
	text, _ := os.ReadFile(os.Getenv("GITHUB_EVENT_PATH"))
	if json.Unmarshal([]byte(strings.TrimPrefix(string(text), "\uFEFF")), &event) != nil {
		event = Event{}
	}
	event.Name = os.Getenv("GITHUB_EVENT_NAME")
	return event
}

// base returns the revision whose merge base with head starts the change, or
// else why everything runs.
func (e Event) base(ctx context.Context, repo *git.Repo, head git.Commit) (revision, everything string) {
	defaultBranch := e.Repository.DefaultBranch
	switch e.Name {
	case "pull_request":
		pr := e.PullRequest
		if !git.IsID(pr.Base.SHA) || !git.IsID(pr.Head.SHA) || pr.Base.Ref == "" || defaultBranch == "" {
			return "", "the event does not name the pull request's base and head, and the default branch"
		}
		parents := parentsOf(ctx, repo, head.ID)
		isMerge := len(parents) == 2 && parents[1] == pr.Head.SHA
		switch {
		case !isMerge && head.ID != pr.Head.SHA:
			return "", "the checkout is neither the pull request's head nor its merge"
		case pr.Base.Ref != defaultBranch:
			// The branch below this one may hold code that nothing has verified.
		case isMerge:
			// The event's base can lag behind the one that was merged with.
			return reach(ctx, repo, head.ID, parents[0], parents[0])
		default:
			return reach(ctx, repo, head.ID, pr.Base.SHA, pr.Base.SHA)
		}
	case "push":
		switch branch, isBranch := strings.CutPrefix(e.Ref, "refs/heads/"); {
		case e.Ref == "" || defaultBranch == "":
			return "", "the event does not name the pushed ref and the default branch"
		case !isBranch:
			return "", "this is a tag"
		case branch == defaultBranch:
			return "", "this is the default branch"
		case e.Deleted:
			return "", "the branch was deleted"
		}
	case "merge_group":
		return "", "this is a merge group, the last gate before the default branch"
	case "schedule":
		return "", "this is a scheduled run"
	case "workflow_dispatch":
		return "", "this is a manual run"
	default:
		return "", "the event " + strconv.Quote(e.Name) + " has no base"
	}
	tracking := "refs/remotes/origin/" + defaultBranch
	return reach(ctx, repo, head.ID, tracking, "+refs/heads/"+defaultBranch+":"+tracking)
}

// parentsOf reads the commit itself, which names its parents even in a shallow clone.
func parentsOf(ctx context.Context, repo *git.Repo, commit string) (parents []string) {
	text, _ := repo.Output(ctx, "cat-file", "commit", commit)
	header, _, _ := strings.Cut(text, "\n\n")
	for line := range strings.SplitSeq(header, "\n") {
		if id, ok := strings.CutPrefix(line, "parent "); ok {
			parents = append(parents, id)
		}
	}
	return parents
}

// reach fetches, within bounds, until head and revision have a merge base.
func reach(ctx context.Context, repo *git.Repo, head, revision, refspec string) (_, everything string) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	fetches := [][]string{{"--"}}
	if shallow, _ := repo.Line(ctx, "rev-parse", "--is-shallow-repository"); shallow == "true" {
		fetches = [][]string{{"--depth=50", "--"}, {"--depth=2000", "--"}}
	}
	for i := 0; ; i++ {
		if base, _ := repo.MergeBase(ctx, revision, head); base != "" {
			return revision, ""
		}
		if i == len(fetches) {
			return "", "no merge base was found, even after fetching more history"
		}
		args := append([]string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules"}, fetches[i]...)
		args = append(args, "origin", refspec, head)
		if _, err := repo.With("GIT_TERMINAL_PROMPT=0").Output(ctx, args...); err != nil {
			return "", "the base is not in this clone, and could not be fetched"
		}
	}
}
