package settings

import (
	"maps"
	"slices"
	"time"

	"github.com/treemark/treemark/internal/config"
)

// Review is the [review] table.
type Review struct {
	// OnCommit starts the command reviewers in the background after each commit.
	OnCommit bool `toml:"on_commit"`
	// Gate says whose pushes need the reviewers' approval: "agents" (the default) or "everyone".
	Gate string `toml:"gate"`
}

// Whose pushes need approval.
const (
	GateAgents   = "agents"
	GateEveryone = "everyone"
)

// The kinds of commit.
const (
	KindPlan  = "plan"  // touches only .plans/
	KindMerge = "merge" // on the default branch
	KindCode  = "code"  // the rest
)

// A Reviewer is one [reviewers.NAME] table.
type Reviewer struct {
	// Run is a line for sh. It gets the prompt and the change on standard input, and prints its report.
	Run string `toml:"run"`
	// Agent names a subagent of the coding agent, in place of run.
	Agent string `toml:"agent"`
	// Prompt is the file, from the root, that tells the reviewer what to look for.
	Prompt string `toml:"prompt"`
	// Prompts gives another file for a kind of commit: plan, merge or code.
	Prompts map[string]string `toml:"prompts"`
	// Kinds limits the reviewer to these kinds of commit: plan, merge or code.
	Kinds []string `toml:"kinds"`
	// Classes limits the reviewer to commits that touch one of these classes.
	Classes []string `toml:"classes"`
	// Timeout is how long the command may run. The default is "15m".
	Timeout string `toml:"timeout"`
}

// ReviewerNames lists the reviewers in order.
func (a Tables) ReviewerNames() []string { return slices.Sorted(maps.Keys(a.Reviewers)) }

// Limit is how long the reviewer's command may run.
func (r Reviewer) Limit() time.Duration {
	if limit, err := time.ParseDuration(r.Timeout); err == nil {
		return limit
	}
	return 15 * time.Minute
}

func (r Reviewer) validate(p config.Place, name string) {
	const maxName = 64 // It is part of a file's name.
	p.Name(name)
	if len(name) > maxName {
		p.Fail("a reviewer's name holds at most 64 bytes")
	}
	if (r.Run == "") == (r.Agent == "") {
		p.Fail(`a reviewer is a command or a subagent: give it either run = "…" or agent = "…"`)
	}
	p.At("run").Command(r.Run)
	p.At("timeout").Duration(r.Timeout)
	if r.Agent != "" && r.Timeout != "" {
		p.At("timeout").Fail("Treemark does not run a subagent, so it cannot stop one: remove this key")
	}
	if r.Prompt != "" {
		p.At("prompt").InTree(r.Prompt)
	}
	for _, kind := range slices.Sorted(maps.Keys(r.Prompts)) {
		p.At("prompts", kind).OneOf(kind, KindPlan, KindMerge, KindCode)
		p.At("prompts", kind).InTree(r.Prompts[kind])
	}
	for _, kind := range r.Kinds {
		p.At("kinds").OneOf(kind, KindPlan, KindMerge, KindCode)
	}
	for _, class := range r.Classes {
		p.At("classes").Class(class)
	}
	if r.Kinds != nil && len(r.Kinds) == 0 || r.Classes != nil && len(r.Classes) == 0 {
		p.Fail("an empty list of kinds or classes would match no commit: fill it, or remove it")
	}
}
