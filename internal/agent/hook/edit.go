package hook

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/treemark/treemark/internal/agent/guard"
	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/policy/conventions"
	"github.com/treemark/treemark/internal/report"
)

// place returns the repository that holds a file, and the file's path in it.
// The file, and its directory, need not exist yet.
func place(file string) (_ *git.Repo, path string) {
	existing, rest := file, ""
	for {
		if resolved, err := filepath.EvalSymlinks(existing); err == nil {
			existing = resolved
			break
		}
		if existing == filepath.Dir(existing) {
			return nil, ""
		}
		existing, rest = filepath.Dir(existing), filepath.Join(filepath.Base(existing), rest)
	}
	repo := git.Enclosing(existing)
	if repo == nil {
		return nil, ""
	}
	path, err := filepath.Rel(repo.Root, filepath.Join(existing, rest))
	if err != nil {
		return nil, ""
	}
	return repo, filepath.ToSlash(path)
}

func beforeEdit(ctx context.Context, e *event) (reply, error) {
	input, err := e.input()
	if err != nil {
		return reply{}, err
	}
	file := e.file(input)
	r := replyTo(guard.JudgeWrite(e.workDir(), guard.Write{Path: file}))
	repo, path := place(file)
	if r.refusal != "" || repo == nil {
		return r, nil
	}
	if cfg, err := settings.OnDisk(repo.Root); err != nil {
		// The edit may be the one that corrects it.
		r.forAgent = append(r.forAgent, fmt.Sprintf("Treemark's rules are not applied until this is corrected: %v", err))
	} else if len(cfg.Rules) > 0 && input.FilePath != "" {
		before, _ := os.ReadFile(file)
		if after, applies := input.apply(string(before)); applies {
			r.addViolations(ctx, repo, path, conventions.Judge(cfg.Config, path, before, []byte(after)))
		}
	}
	if s := sessionOf(repo, e); r.refusal == "" && s.get(factWarned) == "" {
		if branch := defaultBranchInUse(ctx, repo); branch != "" && s.set(factWarned, "yes") == nil {
			r.forAgent = append(r.forAgent, "This edit is on the default branch, "+branch+". `git switch -c NAME` moves the work to a branch of its own.")
			r.forUser = append(r.forUser, "treemark: the agent is editing on "+branch)
		}
	}
	return r, nil
}

func defaultBranchInUse(ctx context.Context, repo *git.Repo) string {
	branch, _ := repo.HeadBranch(ctx)
	if trunk, _ := repo.Trunk(ctx, ""); branch != trunk.Name {
		return ""
	}
	return branch
}

func (r *reply) addViolations(ctx context.Context, repo *git.Repo, path string, violations []conventions.Violation) {
	if len(violations) == 0 {
		return
	}
	if ignored, _ := repo.Ignored(ctx, []string{path}); len(ignored) > 0 {
		return // It will never be in a tree that is judged.
	}
	byLevel := map[config.Level][]conventions.Violation{}
	for _, violation := range violations {
		byLevel[violation.Level] = append(byLevel[violation.Level], violation)
	}
	const shown = 20
	if blocking := byLevel[config.Block]; len(blocking) > 0 {
		r.refusal = fmt.Sprintf("Refused by Treemark: the edit breaks this repository's rules.\n%s\n%s",
			strings.TrimSpace(conventions.Listed(blocking, shown)), conventions.HowToSuppress(blocking[0].Rule))
	}
	if warnings := byLevel[config.Warn]; len(warnings) > 0 {
		r.forAgent = append(r.forAgent, "Warning from Treemark:\n"+conventions.Listed(warnings, shown))
	}
}

// apply returns the file as the tool would leave it, or false if the tool will fail.
func (input toolInput) apply(text string) (string, bool) {
	if input.Content != nil {
		return *input.Content, true
	}
	edits := input.Edits
	if edits == nil {
		edits = []replacement{input.replacement}
	}
	for _, edit := range edits {
		// The model sees, and writes, a CRLF file with plain line ends.
		if !strings.Contains(text, edit.Old) {
			crlf := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
			edit.Old, edit.New = crlf.Replace(edit.Old), crlf.Replace(edit.New)
		}
		count := strings.Count(text, edit.Old)
		switch {
		case count == 0, len(text)+count*len(edit.New) > 4*maxEvent:
			return "", false
		case edit.All && edit.Old != "":
			text = strings.ReplaceAll(text, edit.Old, edit.New)
		default:
			text = strings.Replace(text, edit.Old, edit.New, 1)
		}
	}
	return text, true
}

// afterEdit formats the file. Nothing here is a fault: the edit is made, and `verify` has the last word.
func afterEdit(ctx context.Context, e *event) (r reply) {
	input, _ := e.input()
	repo, path := place(e.file(input))
	if repo == nil || !e.inProject(repo) {
		return r
	}
	if cfg, err := settings.OnDisk(repo.Root); err != nil || !cfg.Agent.Formats() || !hasFixer(cfg, path) {
		return r
	}
	tree, err := workingTree(ctx, repo.Root)
	if err != nil {
		return r // such as in the middle of a merge
	}
	defer tree.Close()
	outcome, err := tree.Fix(ctx, []string{path})
	if err != nil {
		r.forAgent = append(r.forAgent, fmt.Sprintf("Treemark could not format %s: %v", plaintext.QuoteIfUnsafe(path), err))
	}
	if outcome == nil {
		return r
	}
	if len(outcome.Replaced) > 0 {
		r.forAgent = append(r.forAgent, "Treemark has formatted "+plaintext.QuoteIfUnsafe(path)+", so it differs from what was written. `treemark fix --undo` restores that.")
	}
	if len(outcome.Failed) > 0 {
		var failures strings.Builder
		printer := report.New(&failures, io.Discard)
		printer.Checks(outcome.Failed)
		printer.Close()
		r.forAgent = append(r.forAgent, "Treemark could not format "+plaintext.QuoteIfUnsafe(path)+":\n"+excerpt(failures.String()))
	}
	return r
}

// hasFixer spares most other files the cost of naming the working tree.
func hasFixer(cfg *settings.Config, path string) bool {
	for _, check := range cfg.Checks {
		if check.Fix != "" && check.Files.Match(path) {
			return true
		}
	}
	return strings.HasSuffix(path, ".go")
}
