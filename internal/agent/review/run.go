package review

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/internal/snapshot"
	"github.com/treemark/treemark/internal/sys"
)

// SkipVariable names the variable that keeps post-commit from starting the reviewers.
const SkipVariable = "TREEMARK_SKIP_REVIEW"

const (
	maxReport = 16 << 20
	poll      = 100 * time.Millisecond
)

var errTooLong = errors.New("its report is larger than 16 MiB")

// Run runs, in parallel, the command reviewers that the tip needs and that have
// not decided yet, or with again all of them.
func (b *Branch) Run(ctx context.Context, again bool) error {
	requirements := b.Required()
	err := b.runAll(ctx, requirements, again)
	if err == nil {
		// A request for changes to an older commit makes the tip the one to review.
		done := func(required Requirement) bool { return slices.Contains(requirements, required) }
		err = b.runAll(ctx, slices.DeleteFunc(b.Required(), done), false)
	}
	if err != nil {
		b.log(b.Tip.ID, "run", err.Error()) // In the background, nobody else sees it.
	}
	return err
}

func (b *Branch) runAll(ctx context.Context, requirements []Requirement, again bool) error {
	var group errgroup.Group
	for _, required := range requirements {
		if b.Config.Reviewers[required.Reviewer].Run != "" {
			group.Go(func() error { return b.runOnce(ctx, required, again) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return b.refresh(requirements)
}

func (b *Branch) refresh(requirements []Requirement) (err error) {
	for _, required := range requirements {
		if required.Commit.Verdicts, err = b.verdicts(required.Commit.ID); err != nil {
			return err
		}
	}
	return nil
}

// claim is the path of the file that says a review has begun and not ended. Its
// process holds the lock beside it, so a claim without the lock is one that died.
func (r *Reviews) claim(required Requirement) string {
	return filepath.Join(r.dir, required.Commit.ID, stem(required.Reviewer)+".running")
}

// runOnce waits for any other process that runs the same review, and then takes its verdict.
func (b *Branch) runOnce(ctx context.Context, required Requirement, again bool) error {
	claim := b.claim(required)
	if err := os.MkdirAll(filepath.Dir(claim), 0o777); err != nil {
		return err
	}
	lock, err := sys.TryLock(claim + "-lock")
	for ; errors.Is(err, sys.ErrLocked) && ctx.Err() == nil; lock, err = sys.TryLock(claim + "-lock") {
		time.Sleep(poll)
	}
	if err != nil {
		return err
	}
	defer lock.Unlock()
	if state, err := b.verdicts(required.Commit.ID); err != nil || state[required.Reviewer].Result.Decided() && !again {
		return err
	}
	if err := os.WriteFile(claim, nil, 0o666); err != nil {
		return err
	}
	b.log(required.Commit.ID, required.Reviewer, "started")
	verdict := Verdict{Commit: required.Commit.ID, Reviewer: required.Reviewer, Result: Error}
	brief, err := b.brief(ctx, required)
	if err == nil {
		verdict.Report, err = b.execute(ctx, required, brief)
	}
	if err == nil {
		verdict.Result, err = verdictIn(verdict.Report, brief.Text)
	}
	if err != nil {
		verdict.Reason = err.Error()
	}
	if err := b.record(verdict); err != nil {
		return err
	}
	return os.Remove(claim)
}

// execute runs a reviewer's command in a snapshot of the commit, and returns its report.
func (b *Branch) execute(ctx context.Context, required Requirement, brief Brief) (string, error) {
	e, reviewer := b.Engine, b.Config.Reviewers[required.Reviewer]
	line, err := shell.Parse(reviewer.Run)
	if err != nil {
		return "", err
	}
	listing, err := e.Repo.List(ctx, required.Commit.Tree)
	if err != nil {
		return "", err
	}
	scratch, err := e.Repo.NewScratch()
	if err != nil {
		return "", err
	}
	defer scratch.Close()
	snap, err := snapshot.Take(ctx, snapshot.Spec{
		Repo: scratch, Listing: listing, Commit: required.Commit.Commit, Carry: b.Config.Carry, Machine: e.Machine(),
	})
	if err != nil {
		return "", err
	}
	defer snap.Release()

	ctx, cancel := context.WithTimeoutCause(ctx, reviewer.Limit(), fmt.Errorf("it timed out after %v", reviewer.Limit()))
	defer cancel()
	var stderr plaintext.Excerpt
	report := &bounded{overflow: cancel}
	args := line.Command(nil)
	cmd := sys.Command(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = snap.Dir, strings.NewReader(brief.Text), report, &stderr
	cmd.Env = append(e.Machine().Env(), "PWD="+snap.Dir, SkipVariable+"=1", "TREEMARK_REVIEWER="+required.Reviewer,
		"TREEMARK_REVIEW_COMMIT="+required.Commit.ID, "TREEMARK_REVIEW_BASE="+brief.Base, "TREEMARK_REVIEW_KIND="+brief.Kind)
	snap.Lock.Share(cmd)
	err = sys.Run(cmd)
	if report.text.Len() > maxReport {
		return "", errTooLong
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if err != nil {
		err = fmt.Errorf("its command failed: %w", err)
	}
	if err != nil {
		return report.text.String() + stderr.String(), err
	}
	return report.text.String(), nil
}

// bounded keeps a report whole, and stops a reviewer whose output does not end.
type bounded struct {
	text     bytes.Buffer
	overflow context.CancelFunc
}

func (b *bounded) Write(data []byte) (int, error) {
	if b.text.Len() > maxReport {
		b.overflow()
		return len(data), nil
	}
	return b.text.Write(data)
}

// AfterCommit starts the command reviewers on HEAD in a process of their own,
// if the configuration asks for that, and reports whether it did.
func (r *Reviews) AfterCommit(ctx context.Context) (bool, error) {
	repo := r.Engine.Repo
	isCommand := func(name string) bool { return r.Config.Reviewers[name].Run != "" }
	if !r.Config.Review.OnCommit || !slices.ContainsFunc(r.Config.ReviewerNames(), isCommand) {
		return false, nil
	}
	head, err := repo.Commit(ctx, "HEAD")
	if err != nil {
		return false, err
	}
	if os.Getenv(SkipVariable) != "" {
		r.log(head.ID, "post-commit", "not started, since "+SkipVariable+" is set")
		return false, nil
	}
	if _, err := os.Stat(filepath.Join(repo.GitDir, "rebase-merge")); err == nil {
		r.log(head.ID, "post-commit", "not started, since a rebase is under way")
		return false, nil
	}
	self, err := os.Executable()
	if err != nil {
		return false, err
	}
	// It has none of the hook's streams, so nothing that reads git's output waits for it.
	cmd := exec.Command(self, "review", "run", head.ID)
	cmd.Dir, cmd.Env = repo.Root, git.CleanEnv(os.Environ())
	sys.Detach(cmd)
	if err := cmd.Start(); err != nil {
		return false, err
	}
	return true, cmd.Process.Release()
}
