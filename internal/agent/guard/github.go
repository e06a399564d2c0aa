package guard

import (
	"fmt"
	"slices"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/policy/commitrules"
	"github.com/treemark/treemark/internal/shell"
)

// A ghCall is one command of GitHub's CLI.
type ghCall struct {
	*judge
	command shell.Command
}

// ghOptions lists the options of each guarded command. The same letter means different things in each.
func ghOptions(command string) string {
	const common = "help|h repo|R= "
	const text = "body|b= body-file|F= "
	switch command {
	case "pr create", "pr new":
		return common + text + "draft|d web|w title|t= reviewer|r= assignee|a= base|B= head|H= label|l= " +
			"milestone|m= project|p= template|T= recover="
	case "pr edit":
		return common + text + "title|t= base|B= milestone|m= add-reviewer= add-assignee= add-label= add-project=" +
			" remove-reviewer= remove-assignee= remove-label= remove-project="
	case "pr review":
		return common + text + "approve|a request-changes|r"
	case "pr merge":
		return common + text + "subject|t= author-email|A= match-head-commit="
	}
	return common
}

func (j *judge) judgeGitHub(c shell.Command) {
	g := ghCall{j, c}
	words := shell.Syntax{Options: ghOptions("")}.Parse(c.Args[1:]).Operands
	if len(words) < 2 {
		return
	}
	if words[0] == "api" {
		g.api()
		return
	}
	name := words[0] + " " + words[1]
	if o := (shell.Syntax{Options: ghOptions(name)}).Parse(c.Args[1:]); !o.Has("help") {
		g.applyRules(name, o)
	}
	if !slices.Contains([]string{"view", "list", "status", "checks", "diff", "comment"}, words[1]) {
		j.changed = changesAnything
	}
}

func (g ghCall) applyRules(name string, o shell.Options) {
	switch name {
	case "repo delete", "release delete", "release delete-asset", "secret delete", "secret remove", "workflow disable":
		g.refuse(settings.GuardGitHubDelete)
	case "repo sync":
		if o.Has("force") {
			g.refuse(settings.GuardForcePush)
		}
	case "pr create", "pr new":
		if !o.Has("dry-run") {
			// With --web, a person finishes the form.
			g.create(o.Has("draft", "web"), o.Value("head"))
			g.describe(o.Value("title"), o.Has("reviewer", "assignee"))
		}
	case "pr edit":
		g.describe(o.Value("title"), o.Has("add-reviewer", "add-assignee"))
	case "pr ready":
		if !o.Has("undo") {
			g.refuse(settings.GuardPRReady)
		}
	case "pr review":
		if o.Has("approve", "request-changes") {
			g.refuse(settings.GuardPRReview)
		}
	case "pr merge":
		if !o.Has("disable-auto") {
			g.merge()
			g.describe(o.Value("subject"), false)
		}
	}
}

// refuse words each rule once, for gh's commands and for both of its APIs.
func (g ghCall) refuse(rule settings.GuardRule) {
	const tellUser = "Tell the user that it is ready for them."
	var reason, remedy string
	switch rule {
	case settings.GuardGitHubDelete:
		reason = "Deleting a repository, a release or a secret, or disabling a workflow, is for people to do."
		remedy = leaveToUser
	case settings.GuardForcePush:
		reason = "Forcing a branch on GitHub replaces commits, which others may have."
		remedy = pushInstead
	case settings.GuardRemoteDelete:
		reason = "Deleting a branch through the API cannot be checked for lost work."
		remedy = "Use `git push REMOTE --delete BRANCH`."
	case settings.GuardPRNotDraft:
		reason = "A pull request starts as a draft, and a person marks it ready."
		remedy = "Run `gh pr create --draft`."
	case settings.GuardPRReady:
		reason = "Marking a pull request ready is for a person to do."
		remedy = tellUser
	case settings.GuardPRReview:
		reason = "Approving a pull request or requesting changes is for a person to do."
		remedy = "Leave a comment instead: `gh pr review --comment`. With `gh api`, " +
			"its event must be on the line, or in a file written beforehand."
	case settings.GuardPRMerge:
		reason = "Merging a pull request is for a person to do."
		remedy = tellUser
	case settings.GuardPRPeople:
		reason = "Adding reviewers or assignees is for a person to do."
		remedy = "Leave them out, and tell the user whom you would suggest."
	default:
		reason = "This request to GitHub cannot be checked, since its content is only known when it runs."
		remedy = "Write the query or the fields out on the line."
	}
	g.object(g.command, rule, reason, remedy)
}

func (g ghCall) merge() {
	g.refuse(settings.GuardPRMerge)
	g.note(g.config(g.command.Dir).Agent.PullRequestReminder)
}

func (g ghCall) create(draft bool, head string) {
	if !draft {
		g.refuse(settings.GuardPRNotDraft)
	}
	g.note(g.config(g.command.Dir).Agent.PullRequestReminder)
	if !g.enabled(g.command, settings.GuardPRNeedsCI) {
		return
	}
	if head == "" {
		head = "HEAD"
	}
	if passed, err := g.passedCI(head); err != nil {
		g.object(g.command, settings.GuardPRNeedsCI,
			fmt.Sprintf("A pull request needs a commit that has passed ci, and that cannot be told: %v.", err),
			"Run `treemark ci --commit HEAD`, then create it in a command of its own.")
	} else if !passed {
		g.object(g.command, settings.GuardPRNeedsCI, "A pull request needs a commit that has passed ci, "+
			"and "+head+" has not.", "Run `treemark ci --commit "+head+"`.")
	}
}

func (g ghCall) passedCI(revision string) (bool, error) {
	switch {
	case g.changed&changesHead != 0:
		return false, errEarlierCommand
	case git.Enclosing(g.command.Dir) == nil:
		return false, errUnknownTree
	}
	e, err := engine.Open(g.ctx(), g.command.Dir)
	if err != nil {
		return false, err
	}
	tree, err := e.TreeAt(g.ctx(), revision)
	if err != nil {
		return false, err
	}
	// No marker covers a check with cache = false, so waiting for one would never end.
	outcome, err := tree.Marked(g.ctx(), engine.Request{Tier: checks.CI, AcceptRemote: true})
	if err != nil {
		return false, err
	}
	cfg, err := tree.Config(g.ctx())
	return err == nil && !slices.ContainsFunc(outcome.Checks, func(c *engine.CheckOutcome) bool {
		return c.Status == engine.Pending && cfg.Checks[c.Name].Cacheable()
	}), err
}

// describe applies the rules on a pull request's title and on the people that it names.
func (g ghCall) describe(title string, addsPeople bool) {
	if addsPeople {
		g.refuse(settings.GuardPRPeople)
	}
	if title == "" || !shell.Known(title) || !g.config(g.command.Dir).Commit.Conventional {
		return
	}
	if err := commitrules.LintSubject(title); err != nil {
		g.object(g.command, settings.GuardPRTitle, fmt.Sprintf("The title %q is not a conventional commit subject: %v.",
			title, err), `Write one such as "fix(parser): accept tabs".`)
	}
}
