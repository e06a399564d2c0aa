package hook

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/treemark/treemark/internal/agent/guard"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/shell"
)

// JudgeCommand gives the guard's verdict on a line, for this user.
func JudgeCommand(ctx context.Context, req guard.Request) guard.Verdict {
	req.Home, _ = os.UserHomeDir()
	return guard.Judge(ctx, req)
}

func beforeCommand(ctx context.Context, e *event) (reply, error) {
	input, err := e.input()
	if err == nil && input.Command == nil && e.Tool != "Monitor" { // Monitor may watch a socket instead.
		err = errors.New("the event lacks the command")
	}
	if err != nil || input.Command == nil {
		return reply{}, err
	}
	dir := shell.Join(e.workDir(), cmp.Or(input.DirPath, input.WorkingDirectory))
	verdict := JudgeCommand(ctx, guard.Request{Line: *input.Command, Dir: dir, Record: true})
	r := replyTo(verdict)
	for _, patch := range verdict.Patches {
		r.add(judgeEdits(ctx, e, patchEdits(patch.Dir, patch.Text)))
	}
	if r.refusal == "" {
		followCommand(ctx, e, verdict.Changes)
	}
	return r, ctx.Err()
}

func replyTo(verdict guard.Verdict) (r reply) {
	var refusals []string
	for _, finding := range verdict.Findings {
		if finding.Level == config.Block {
			refusals = append(refusals, "Refused by Treemark: "+finding.String())
		} else {
			r.forAgent = append(r.forAgent, "Warning from Treemark: "+finding.String())
			r.forUser = append(r.forUser, "treemark: "+finding.Reason)
		}
	}
	r.refusal = strings.Join(refusals, "\n\n")
	r.add(reply{forAgent: verdict.Notes, forUser: verdict.Notes})
	return r
}
