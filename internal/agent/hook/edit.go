package hook

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/treemark/treemark/internal/agent/guard"
	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/policy/conventions"
	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// A fileEdit is what a tool is about to do to one file.
type fileEdit struct {
	guard.Write
	// from is where the file is now, if the edit moves it.
	from string
	// unforeseen means that After is not known: the tool will fail, or its format is not text.
	unforeseen bool
}

// edits returns what a file tool is about to do.
func (e *event) edits() ([]fileEdit, error) {
	input, err := e.input()
	if err != nil {
		return nil, err
	}
	if e.Tool == patchTool && input.Command != nil {
		return patchEdits(e.workDir(), *input.Command), nil
	}
	edit := fileEdit{Write: guard.Write{Path: e.file(input)}}
	edit.Before = readText(edit.Path)
	after, applies := input.apply(edit.Before)
	edit.After = after
	if !applies || input.FilePath == "" {
		edit.After = edit.Before
		edit.unforeseen = true
	}
	return []fileEdit{edit}, nil
}

// readText returns "" for anything but a regular file: reading a pipe would never end.
func readText(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, _ := os.ReadFile(path)
	return string(text)
}

// place returns the repository that holds a file, and the file's path in it.
// The file, and its directory, need not exist yet.
func place(file string) (_ *git.Repo, path string) {
	file = sys.RealPath(file)
	existing := file
	for !sys.Exists(existing) && existing != filepath.Dir(existing) {
		existing = filepath.Dir(existing)
	}
	repo := git.Enclosing(existing)
	if repo == nil {
		return nil, ""
	}
	path, err := filepath.Rel(repo.Root, file)
	if err != nil {
		return nil, ""
	}
	return repo, filepath.ToSlash(path)
}

func beforeEdit(ctx context.Context, e *event) (reply, error) {
	edits, err := e.edits()
	return judgeEdits(ctx, e, edits), err
}

// judgeEdits refuses all of the edits, or none. What is said only once waits for edits that go ahead.
func judgeEdits(ctx context.Context, e *event, edits []fileEdit) (r reply) {
	for _, edit := range edits {
		r.add(replyTo(guard.JudgeWrite(e.workDir(), edit.Write)))
		if edit.from != "" {
			r.add(replyTo(guard.JudgeWrite(e.workDir(), guard.Write{Path: edit.from, Before: edit.Before})))
		}
		r.add(applyRules(ctx, edit))
	}
	if r.refusal != "" {
		return r
	}
	for _, edit := range edits {
		if repo, path := place(edit.Path); repo != nil {
			r.add(warnOfDefaultBranch(ctx, e, repo))
			r.add(remind(e, repo, path))
			beforeChange(ctx, e, repo)
		}
	}
	return r
}

func applyRules(ctx context.Context, edit fileEdit) (r reply) {
	repo, path := place(edit.Path)
	if repo == nil {
		return r
	}
	cfg, err := settings.OnDisk(repo.Root)
	if err != nil { // The edit may be the one that corrects it.
		return reply{forAgent: []string{fmt.Sprintf("Treemark's rules are not applied until this is corrected: %v", err)}}
	}
	if edit.unforeseen {
		return r
	}
	change := conventions.Edit{OldPath: path, Path: path, Before: []byte(edit.Before), After: []byte(edit.After)}
	if edit.from != "" {
		_, change.OldPath = place(edit.from)
	}
	r.addViolations(ctx, repo, path, conventions.Judge(cfg.Config, change))
	return r
}

// remind gives each reminder once to each agent of a session, since a subagent does not see what the others were told.
func remind(e *event, repo *git.Repo, path string) (r reply) {
	cfg, err := settings.OnDisk(repo.Root)
	if err != nil {
		return r
	}
	for _, rule := range conventions.Reminders(cfg.Config, path) {
		if cloneSession(repo, e).once(factReminded + marker.Hash(e.AgentID + "\n" + rule.ID)[:20]) {
			r.forAgent = append(r.forAgent, fmt.Sprintf("This repository has a reminder for %s: %s [%s]",
				plaintext.QuoteIfUnsafe(path), rule.Message, rule.ID))
		}
	}
	return r
}

func warnOfDefaultBranch(ctx context.Context, e *event, repo *git.Repo) reply {
	s := sessionOf(repo, e)
	if s.has(factWarned) {
		return reply{}
	}
	branch := defaultBranchInUse(ctx, repo)
	if branch == "" || !s.once(factWarned) {
		return reply{}
	}
	return reply{
		forAgent: []string{"This edit is on the default branch, " + branch +
			". `git switch -c NAME` moves the work to a branch of its own."},
		forUser: []string{"treemark: the agent is editing on " + branch},
	}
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
