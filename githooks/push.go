package githooks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/report/exit"
)

// A pushing is a [Push] with what the hook needs to judge it.
type pushing struct {
	// Remote is the remote's name, or its URL if it has none.
	Remote string
	// Updates leaves out deletions, and tags of anything but a commit.
	Updates []refUpdate
	// DefaultBranch returns the remote-tracking ref of the remote's default branch, or "".
	DefaultBranch func() (string, error)
}

// A refUpdate is an [Update] with what the hook needs to judge it.
type refUpdate struct {
	Ref    string // its full name on the remote
	Old    string // what the remote has there now, or ""
	Commit git.Commit
	Tree   *engine.Tree // shared by the updates of one commit

	object string
}

// parseUpdates reads pre-push's input: local ref, local id, remote ref, remote id.
func parseUpdates(input string) (updates []refUpdate, err error) {
	for line := range strings.Lines(input) {
		// The local ref is as the user typed it, so it may hold spaces. The others cannot.
		fields := strings.Split(strings.TrimRight(line, "\r\n"), " ")
		if len(fields) == 1 && fields[0] == "" {
			continue
		}
		n := len(fields)
		if n < 4 || !git.IsID(fields[n-3]) || !git.IsID(fields[n-1]) {
			return nil, fmt.Errorf("%q is not a line that git gives pre-push: pass git's standard input on unchanged", line)
		}
		update := refUpdate{object: fields[n-3], Ref: fields[n-2], Old: fields[n-1]}
		if strings.Trim(update.Old, "0") == "" {
			update.Old = ""
		}
		if strings.Trim(update.object, "0") != "" {
			updates = append(updates, update)
		}
	}
	return updates, nil
}

// remote is the name or URL that git gives pre-push first.
func (h *hook) remote() string { return append(slices.Clip(h.Args), "")[0] }

func (h *hook) readPush(ctx context.Context, updates []refUpdate) (*pushing, error) {
	push := &pushing{Remote: h.remote()}
	push.DefaultBranch = sync.OnceValues(func() (string, error) { return h.Engine.Repo.DefaultBranch(ctx, push.Remote) })
	objects := make([]string, len(updates))
	for i, update := range updates {
		objects[i] = update.object
	}
	commits, err := h.Engine.Repo.Commits(ctx, objects...)
	if err != nil {
		return nil, err
	}
	trees := map[string]*engine.Tree{}
	for i, update := range updates {
		update.Commit = commits[i]
		if update.Commit.Tree == "" {
			if _, err := h.Engine.Repo.Output(ctx, "cat-file", "-e", update.object); err != nil || update.Commit.ID != "" {
				return nil, fmt.Errorf("git cannot read %s, which is pushed to %s: run `git fsck`",
					git.Short(update.object), plaintext.QuoteIfUnsafe(update.Ref))
			}
			fmt.Fprintf(h.Output, "treemark: %s is not a commit, so there is nothing to verify\n",
				plaintext.QuoteIfUnsafe(update.Ref))
			continue
		}
		if trees[update.Commit.ID] == nil {
			trees[update.Commit.ID] = h.Engine.TreeOf(update.Commit)
		}
		update.Tree = trees[update.Commit.ID]
		push.Updates = append(push.Updates, update)
	}
	return push, h.dropPublishedTags(ctx, push)
}

// dropPublishedTags leaves out the tags of commits that the default branch has.
func (h *hook) dropPublishedTags(ctx context.Context, push *pushing) error {
	isTag := func(u refUpdate) bool { return strings.HasPrefix(u.Ref, "refs/tags/") }
	var tagged []string
	for _, update := range push.Updates {
		if isTag(update) {
			tagged = append(tagged, update.Commit.ID)
		}
	}
	if len(tagged) == 0 {
		return nil
	}
	base, err := push.DefaultBranch()
	if err != nil || base == "" {
		return err
	}
	unpublished, err := h.Engine.Repo.CommitsNotIn(ctx, base, tagged)
	slices.Sort(unpublished)
	push.Updates = slices.DeleteFunc(push.Updates, func(u refUpdate) bool {
		_, found := slices.BinarySearch(unpublished, u.Commit.ID)
		return isTag(u) && !found
	})
	return err
}

// idleConnection is about when some servers drop a push that has sent nothing yet.
const idleConnection = time.Minute

func (h *hook) prePush(ctx context.Context, input string) error {
	start := time.Now()
	updates, err := parseUpdates(input)
	if err != nil || len(updates) == 0 {
		return err
	}
	scan, err := h.scanSent(ctx, updates, updates)
	if err != nil {
		return err
	}
	defer scan.Stop()
	push, err := h.readPush(ctx, updates)
	if err != nil || len(push.Updates) == 0 {
		return err
	}
	waitForCaller := h.startBeforePush(ctx, push)
	if err := h.pushRules(ctx, push, scan); err != nil {
		return err
	}
	if err := waitForCaller(); err != nil {
		return err
	}
	if err := h.judgeUpdates(ctx, push); err != nil {
		return err
	}
	if time.Since(start) > idleConnection {
		fmt.Fprintln(h.Output, "treemark: if the server has hung up meanwhile, push again: "+
			"the pass is recorded, so it will be instant")
	}
	return nil
}

// startBeforePush runs [Call.BeforePush] beside the commit rules, since both wait for git.
func (h *hook) startBeforePush(ctx context.Context, push *pushing) (wait func() error) {
	if h.BeforePush == nil {
		return func() error { return nil }
	}
	public := Push{Remote: push.Remote}
	for _, update := range push.Updates {
		public.Updates = append(public.Updates, Update{Ref: update.Ref, Commit: update.Commit.ID, Tree: update.Commit.Tree})
	}
	var output bytes.Buffer
	done := make(chan error, 1)
	go func() { done <- h.BeforePush(ctx, public, &output) }()
	return func() error {
		err := <-done
		fmt.Fprint(h.Output, &output)
		return err
	}
}

// name is the ref's, for people.
func (u refUpdate) name() string {
	return plaintext.QuoteIfUnsafe(strings.TrimPrefix(u.Ref, "refs/heads/"))
}

// judgeUpdates judges each tree once. Of several, it ends by naming those that failed.
func (h *hook) judgeUpdates(ctx context.Context, push *pushing) error {
	var faults []error
	var failed []string
	judged := map[*engine.Tree]error{}
	for _, update := range push.Updates {
		if _, done := judged[update.Tree]; !done && ctx.Err() == nil {
			judged[update.Tree] = h.judgeUpdate(ctx, push, update)
			faults = append(faults, judged[update.Tree])
		}
		if judged[update.Tree] != nil {
			failed = append(failed, update.name())
		}
	}
	if len(failed) > 0 && len(judged) > 1 {
		faults = append(faults, exit.Refusal(fmt.Sprintf("nothing was pushed, since %s did not pass: "+
			"correct that as shown above, or push the others by name", plaintext.List(failed))))
	}
	return errors.Join(append(faults, ctx.Err())...)
}

func (h *hook) judgeUpdate(ctx context.Context, push *pushing, update refUpdate) error {
	tree := update.Tree.Named(fmt.Sprintf("%s (%s)", update.name(), git.Short(update.Commit.ID)))
	// A tree that has passed everything needs no classifying.
	marked, err := tree.Marked(ctx, engine.Request{Tier: checks.CI, AcceptRemote: true})
	if err != nil {
		return err
	}
	if marked.Passed {
		h.sayMarked(marked)
		return nil
	}
	base, err := push.DefaultBranch()
	if err != nil {
		return err
	}
	change, err := tree.ChangeSince(ctx, base)
	if err != nil {
		return err
	}
	req := request(checks.CI)
	req.Change = &change
	if marked, err = tree.Marked(ctx, req); err != nil {
		return err
	}
	if !marked.Passed {
		cfg, err := tree.Config(ctx)
		if err != nil {
			return err
		}
		why := fmt.Sprintf("%s requires %s, since %s", tree.Subject, marked.Tier, change.Summary())
		// No marker could ever cover a check with cache = false, or be read in CI.
		unmarked := func(c *engine.CheckOutcome) bool {
			return c.Status == engine.Pending && cfg.Checks[c.Name].Cacheable()
		}
		if cfg.Hooks.PrePush == config.PrePushRequire && !h.Engine.InCI && slices.ContainsFunc(marked.Checks, unmarked) {
			rerun := h.commands().Spell(marked.Rerun)
			return exit.Refusal(why + ", and has not passed it here. Run this, then push again:\n  " + rerun)
		}
		fmt.Fprintln(h.Output, "treemark:", why)
	}
	return h.judge(ctx, tree, req)
}
