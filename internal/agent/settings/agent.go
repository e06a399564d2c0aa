package settings

import (
	"maps"
	"slices"

	"github.com/treemark/treemark/internal/config"
)

// Tables holds the tables for coding agents and reviews.
type Tables struct {
	// Agent says what `treemark agent hook` does.
	Agent Agent `toml:"agent"`
	// Review says when reviews run, and whose pushes wait for them.
	Review Review `toml:"review"`
	// Reviewers lists, by name, who must approve a commit before it is pushed.
	Reviewers map[string]Reviewer `toml:"reviewers"`
}

// Agent is the [agent] table.
type Agent struct {
	// Rules sets rules of the command guard, by id, to "block", "warn" or "off".
	Rules map[string]string `toml:"rules"`
	// PullRequestReminder is shown when an agent creates or merges a pull request.
	PullRequestReminder string `toml:"pull_request_reminder"`
	// Format applies the fixers to each file that an agent edits. The default is true.
	Format *bool `toml:"format"`
	// OnStop is for an agent that stops with changes that are not verified:
	// "remind" (the default), "verify" to hold it until they pass, or "off".
	OnStop string `toml:"on_stop"`
	// ShowState shows whether the agent is working, waiting or needs attention,
	// in a tmux window option or else in the terminal's title.
	ShowState bool `toml:"show_state"`
	// Setup is a line for sh that runs in each new worktree, such as "npm ci".
	Setup string `toml:"setup"`
}

// What happens when an agent stops with changes that are not verified.
const (
	StopRemind = "remind"
	StopVerify = "verify"
	StopOff    = "off"
)

// Off is the level of a rule of the command guard that is not applied.
const Off config.Level = "off"

// A GuardRule is the id of one of the command guard's rules.
type GuardRule string

// The command guard's rules. docs/agents.md says what each covers.
const (
	GuardResetHard      GuardRule = "reset-hard"
	GuardDiscardEdits   GuardRule = "discard-edits"
	GuardClean          GuardRule = "clean"
	GuardBranchDelete   GuardRule = "branch-delete"
	GuardStashDrop      GuardRule = "stash-drop"
	GuardWorktreeRemove GuardRule = "worktree-remove"
	GuardRemoveWork     GuardRule = "rm-work"
	GuardRemoteDelete   GuardRule = "remote-delete"
	GuardReflogExpire   GuardRule = "reflog-expire"
	GuardForcePush      GuardRule = "force-push"
	GuardFilterBranch   GuardRule = "filter-branch"
	GuardRefDelete      GuardRule = "ref-delete"
	GuardRemoveRoot     GuardRule = "rm-root"
	GuardSudoRemove     GuardRule = "sudo-rm"
	GuardGitHubDelete   GuardRule = "gh-delete"
	GuardNoVerify       GuardRule = "no-verify"
	GuardHooksPath      GuardRule = "hooks-path"
	GuardHooksOff       GuardRule = "hooks-off"
	GuardMarkerWrite    GuardRule = "marker-write"
	GuardUnreviewedPush GuardRule = "unreviewed-push"
	GuardPRNotDraft     GuardRule = "pr-not-draft"
	GuardPRReady        GuardRule = "pr-ready"
	GuardPRReview       GuardRule = "pr-review"
	GuardPRMerge        GuardRule = "pr-merge"
	GuardPRPeople       GuardRule = "pr-people"
	GuardPRTitle        GuardRule = "pr-title"
	GuardPRNeedsCI      GuardRule = "pr-needs-ci"
	GuardAmend          GuardRule = "amend"
	GuardUnreadable     GuardRule = "unreadable"
)

// Rules lists the rules' ids.
func Rules() []GuardRule {
	return []GuardRule{
		GuardResetHard, GuardDiscardEdits, GuardClean, GuardBranchDelete, GuardStashDrop, GuardWorktreeRemove,
		GuardRemoveWork, GuardRemoteDelete, GuardReflogExpire,
		GuardForcePush, GuardFilterBranch, GuardRefDelete, GuardRemoveRoot, GuardSudoRemove, GuardGitHubDelete,
		GuardNoVerify, GuardHooksPath, GuardHooksOff, GuardMarkerWrite, GuardUnreviewedPush,
		GuardPRNotDraft, GuardPRReady, GuardPRReview, GuardPRMerge, GuardPRPeople, GuardPRTitle, GuardPRNeedsCI,
		GuardAmend, GuardUnreadable,
	}
}

// Level returns what is done about a rule.
func (a Agent) Level(rule GuardRule) config.Level {
	if level, ok := a.Rules[string(rule)]; ok {
		return config.Level(level)
	}
	if rule == GuardAmend || rule == GuardPRNeedsCI {
		return Off
	}
	return config.Block
}

// Formats reports whether edited files are formatted.
func (a Agent) Formats() bool { return a.Format == nil || *a.Format }

func (a Tables) validate(root config.Place) {
	a.Agent.validate(root.At("agent"))
	if a.Review.Gate != "" {
		root.At("review", "gate").OneOf(a.Review.Gate, GateAgents, GateEveryone)
	}
	byAgent := map[string]string{}
	for _, name := range a.ReviewerNames() {
		reviewer := a.Reviewers[name]
		reviewer.validate(root.At("reviewers", name), name)
		if other := byAgent[reviewer.Agent]; other != "" && reviewer.Agent != "" {
			root.At("reviewers", name, "agent").Fail("that subagent is already the reviewer " + other +
				": give each reviewer its own")
		}
		byAgent[reviewer.Agent] = name
	}
}

func (a Agent) validate(p config.Place) {
	for _, id := range slices.Sorted(maps.Keys(a.Rules)) {
		var known []string
		for _, rule := range Rules() {
			known = append(known, string(rule))
		}
		p.At("rules", id).OneOf(id, known...)
		p.At("rules", id).OneOf(a.Rules[id], string(config.Block), string(config.Warn), string(Off))
	}
	p.At("setup").Command(a.Setup)
	if a.OnStop != "" {
		p.At("on_stop").OneOf(a.OnStop, StopRemind, StopVerify, StopOff)
	}
}
