package engine

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/git"
)

// These variables tell a Treemark that a check starts which checks are under
// way above it, and in which checkouts. In any other repository, such as one
// that a test makes, they mean nothing.
const (
	runningChecks = "TREEMARK_RUNNING_CHECKS"
	runningIn     = "TREEMARK_RUNNING_IN"
)

// runningAbove returns the checks that this process was started by, and their checkouts.
func runningAbove(repo *git.Repo) (names, roots []string) {
	roots = strings.Split(os.Getenv(runningIn), "\n")
	if !slices.Contains(roots, repo.Root) {
		return nil, nil
	}
	return strings.Fields(os.Getenv(runningChecks)), roots
}

// runningEnv returns the variables for the commands of a check.
func runningEnv(repo *git.Repo, snapshotDir, check string) []string {
	names, roots := runningAbove(repo)
	return []string{
		runningChecks + "=" + strings.Join(append(names, check), " "),
		runningIn + "=" + strings.Join(append(roots, repo.Root, snapshotDir), "\n"),
	}
}

// refuseRecursion stops a check from starting itself, with a new snapshot each time.
func refuseRecursion(repo *git.Repo, p *plan) error {
	names, _ := runningAbove(repo)
	for _, name := range names {
		if p.job(name) != nil {
			return fmt.Errorf("the check %s runs Treemark, which would run %[1]s again without end: "+
				"have its command call the tool itself", name)
		}
	}
	return nil
}
