package github

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/report"
	"github.com/treemark/treemark/internal/sys"
)

const (
	// outputsDir is the directory in RUNNER_TEMP that the workflow uploads.
	outputsDir = "treemark-outputs"
	// junitFile is named so that it cannot replace a junit.xml among a check's outputs.
	junitFile = "treemark-junit.xml"
)

// RunLeg runs one job of the matrix on the commit that is checked out.
func RunLeg(
	ctx context.Context, e *engine.Engine, event Event, job string, progress engine.Progress,
) (*engine.Outcome, error) {
	tree, err := e.TreeAt(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	listed, err := tree.Marked(ctx, engine.Request{Tier: checks.CI})
	if err != nil {
		return nil, err
	}
	cfg, err := tree.Config(ctx)
	if err != nil {
		return nil, err
	}
	all, err := legs(cfg, listed.Checks)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(all, func(leg Leg) bool { return leg.Job == job })
	if i < 0 {
		return nil, fmt.Errorf("the plan has no job %q: pass a job from the matrix that `treemark github plan` writes", job)
	}
	outcome, err := tree.Run(ctx, engine.Request{
		Tier: cfg.Checks[all[i].checks[0]].Tier, Only: all[i].checks, Shard: all[i].shard,
		Force: event.Name == "schedule", WantOutputs: true, WantProfile: true, Progress: ownChecks{progress},
		// The merge commit of a pull request is not in anyone's clone.
		RerunArgs: " --only " + strings.Join(all[i].checks, ","),
	})
	if err != nil {
		return nil, err
	}
	outcome.Checks = slices.DeleteFunc(outcome.Checks, belongsElsewhere)
	// One fixed directory lets the upload step serve every check without an edit.
	if temp := os.Getenv("RUNNER_TEMP"); temp != "" {
		err = errors.Join(
			copyOutputs(e.Repo.Root, temp, outcome.Written),
			report.WriteJUnit(filepath.Join(temp, outputsDir, junitFile), outcome),
		)
	}
	return outcome, errors.Join(err, Append("GITHUB_STEP_SUMMARY", legSummary(job, outcome)))
}

func copyOutputs(from, temp string, files []string) error {
	if len(files) == 0 {
		return nil
	}
	if err := os.MkdirAll(temp, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(temp)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range files {
		err = errors.Join(err, sys.CopyInto(root, filepath.Join(outputsDir, file), filepath.Join(from, file)))
	}
	return err
}

func belongsElsewhere(check *engine.CheckOutcome) bool { return check.Unnamed }

// ownChecks leaves the other legs' checks out of the log.
type ownChecks struct{ engine.Progress }

func (p ownChecks) Finished(check *engine.CheckOutcome) {
	if !belongsElsewhere(check) {
		p.Progress.Finished(check)
	}
}

func legSummary(job string, outcome *engine.Outcome) string {
	var text strings.Builder
	fmt.Fprintf(&text, "### %s\n\n", markdown(job))
	text.WriteString("| Check | Result | Time | Units run | Units cached | |\n|---|---|--:|--:|--:|---|\n")
	for _, check := range outcome.Checks {
		fmt.Fprintf(&text, "| %s | %s | %s | %d | %d | %s |\n",
			markdown(check.Name), check.Status, report.Duration(check.Seconds),
			check.Total-check.Reused, check.Reused, markdown(check.Reason))
	}
	for _, note := range outcome.Notes {
		fmt.Fprintf(&text, "\n%s\n", markdown(note))
	}
	fmt.Fprintf(&text, "\nIn all: %s.\n", report.Duration(outcome.Seconds))
	return text.String()
}
