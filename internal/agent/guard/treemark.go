package guard

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/agent/review"
	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/shell"
)

// treemarkArgs returns the arguments of a command that starts Treemark, directly or through go.
func treemarkArgs(c shell.Command) (args []string, ok bool) {
	if c.Program() == "treemark" {
		return c.Args[1:], true
	}
	if c.Program() != "go" {
		return nil, false
	}
	i := slices.IndexFunc(c.Args, func(arg string) bool {
		name, _, _ := strings.Cut(path.Base(arg), "@")
		return name == "treemark"
	})
	return c.Args[i+1:], i > 0
}

func (j *judge) judgeTreemark(c shell.Command, args []string) {
	o := shell.Syntax{Options: "commit= help|h"}.Parse(args)
	switch {
	case o.Has("help") || len(o.Operands) == 0:
	case o.Operands[0] == "uninstall":
		j.object(c, settings.GuardHooksOff, "`treemark uninstall` removes the hooks.", keepHooks+" "+leaveToUser)
	case len(o.Operands) >= 3 && o.Operands[0] == "review" && o.Operands[1] == "skip":
		j.judgeSkip(c, o)
	case o.Operands[0] == "review":
		j.runsReviews = j.runsReviews || slices.Contains(o.Operands, "run") || slices.Contains(o.Operands, "wait")
	}
}

// judgeSkip keeps an agent from skipping over a reviewer's objection.
func (j *judge) judgeSkip(c shell.Command, o shell.Options) {
	const remedy = "Commit what the reviewer asks for, and have that reviewed. " + leaveToUser
	reviewer := o.Operands[2]
	objection, err := j.objection(c.Dir, cmp.Or(o.Value("commit"), "HEAD"), reviewer)
	switch {
	case errors.Is(err, review.ErrOff):
	case err != nil:
		j.object(c, settings.GuardUnreviewedPush, fmt.Sprintf("The skip cannot be checked: %v.", err),
			"Run it as a command of its own.")
	case objection != "":
		j.object(c, settings.GuardUnreviewedPush,
			fmt.Sprintf("Only a person may skip over the %s by %s.", objection, reviewer), remedy)
	}
}

func (j *judge) objection(dir, revision, reviewer string) (string, error) {
	if !shell.Known(dir + revision + reviewer) {
		return "", errUnknownArgument
	}
	e, err := engine.Open(j.ctx(), dir)
	if err != nil {
		return "", err
	}
	reviews, err := review.Open(j.ctx(), e, "", revision)
	if err != nil {
		return "", err
	}
	// A review that the line has yet to run may object, and a switch may lead to one that has.
	if j.changed&changesBranch != 0 || j.runsReviews {
		return "", errEarlierCommand
	}
	return reviews.Objection(j.ctx(), revision, reviewer)
}
