package hook

import (
	"context"
	"errors"

	"github.com/treemark/treemark/internal/agent/review"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/git"
)

// handBackTool is how a subagent returns its report, where its last message is not that.
const handBackTool = "SubagentHandback"

// onSubagent follows a subagent that is a reviewer. It never holds one back,
// since that would replace the report that the agent is waiting for.
func onSubagent(ctx context.Context, e *event, repo *git.Repo) (reply, error) {
	if e.Name == subagentStop {
		releaseWorktrees(e)
	}
	if repo == nil {
		return reply{}, nil
	}
	eng, err := engine.Open(ctx, repo.Root)
	if err != nil {
		return reply{}, err
	}
	reviews, err := review.Open(ctx, eng, "", review.Heads(repo)...)
	if errors.Is(err, review.ErrOff) {
		return reply{}, nil
	} else if err != nil {
		return reply{}, err
	}
	subagent := reviews.Subagent(e.Session+"\n"+e.AgentID, e.AgentType)
	switch {
	case e.Tool == handBackTool && e.Name == preToolUse:
		input, err := e.input()
		if err != nil {
			return reply{}, err
		}
		return reply{}, subagent.HandBack(input.Message)
	case subagent.Reviewer == "", e.Tool == handBackTool:
		return reply{}, nil
	case e.Name == subagentStart:
		instructions, err := subagent.Begin(ctx)
		return reply{forAgent: []string{instructions}}, err
	}
	outcome, err := subagent.End(ctx, e.LastMessage)
	return reply{forUser: []string{"treemark: " + outcome}}, err
}
