// Package guard judges the shell commands of a coding agent before they run.
// It is there to catch accidents: an agent that wants to get round it can.
//
// A command that discards work is allowed when the repository shows that
// nothing would be lost. Any doubt about that is a refusal.
package guard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/shell"
)

// timeLimit is well under any host's timeout, which would let the command through.
const timeLimit = 20 * time.Second

// A Request is one command line to judge.
type Request struct {
	Line string
	// Dir is where the line starts, as an absolute path.
	Dir  string
	Home string
	// Record has the decision on a push written to the reviews' log.
	Record bool
}

// A Finding is one rule's objection.
type Finding struct {
	Rule  settings.GuardRule
	Level config.Level
	// Reason says what the command would do, and Remedy what to do instead.
	Reason, Remedy string
}

func (f Finding) String() string {
	first, rest, _ := strings.Cut(f.Reason+"\n"+f.Remedy, "\n")
	return fmt.Sprintf("%s [%s]\n%s", first, f.Rule, rest)
}

// A Verdict is all that the guard has to say about a line.
type Verdict struct {
	Findings []Finding
	// Notes are for the agent to read, and object to nothing.
	Notes []string
	// Changes lists the directories in which the line may change files.
	Changes []string
	// Patches lists what the line hands to Codex's apply_patch.
	Patches []Patch
}

// A Patch is the text of one, with the directory that its paths start from.
type Patch struct{ Dir, Text string }

// Blocked reports whether the line must not run.
func (v Verdict) Blocked() bool {
	return slices.ContainsFunc(v.Findings, func(f Finding) bool { return f.Level == config.Block })
}

// A judge listens to the commands of one line.
type judge struct {
	// ctx starts the clock when git is first needed. Most lines never need it.
	ctx func() context.Context
	Request
	verdict Verdict
	// changed is what the commands so far may have changed.
	changed effect
	// runsReviews is set once a command may have brought a new verdict.
	runsReviews bool
	// aliases is how deep in git's aliases the current command is.
	aliases  int
	configs  map[string]*settings.Config // by directory
	repos    map[string]*git.Repo        // by directory
	hookDirs map[string]string           // by root
}

func newJudge(ctx context.Context, req Request) (_ *judge, stop func()) {
	cancel := func() {}
	j := &judge{Request: req, configs: map[string]*settings.Config{}}
	j.repos = map[string]*git.Repo{}
	j.hookDirs = map[string]string{}
	j.ctx = sync.OnceValue(func() (limited context.Context) {
		limited, cancel = context.WithTimeout(ctx, timeLimit)
		return limited
	})
	return j, func() { cancel() }
}

// Judge reads a line and applies the rules. It runs nothing but git's queries,
// and those only for a command whose harm depends on the repository.
func Judge(ctx context.Context, req Request) Verdict {
	j, stop := newJudge(ctx, req)
	defer stop()
	err := shell.Read(req.Line, req.Dir, req.Home, j)
	switch nowhere := (shell.Command{Dir: req.Dir}); {
	case errors.Is(err, shell.ErrTooBig):
		j.object(nowhere, settings.GuardUnreadable, "The command cannot be checked: "+err.Error()+".",
			"Split it up, and write large content with the file tools.")
	case err != nil && NamesGuarded(req.Line):
		j.object(nowhere, settings.GuardUnreadable,
			"The command cannot be checked, since it does not parse as Bash or zsh: "+err.Error()+".",
			"Correct the quoting, or run the git, gh or rm part as a command of its own.")
	}
	return j.verdict
}

// NamesGuarded reports whether text that cannot be read properly may hold a
// command that the rules cover.
func NamesGuarded(text string) bool {
	text = strings.NewReplacer(`\n`, " ", `\t`, " ").Replace(text) // as JSON writes them
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if word == "git" || word == "gh" || word == "rm" {
			return true
		}
	}
	return false
}

// Command implements [shell.Listener].
func (j *judge) Command(c shell.Command) {
	j.judgeFiles(c)
	j.judgeHookManager(c)
	// The shell empties a file before the command starts. [gitCall.showInto] asks what that would lose.
	showsObject := slices.Contains(c.Args, "show") || slices.Contains(c.Args, "cat-file")
	if len(c.Writes) > 0 && !showsObject {
		j.changed |= changesFiles
	}
	if args, ok := treemarkArgs(c); ok {
		j.judgeTreemark(c, args)
	}
	switch program := c.Program(); {
	case program == "git":
		j.judgeGit(c, c.Args[1:])
	case strings.HasPrefix(program, "git-"):
		j.judgeGit(c, append([]string{strings.TrimPrefix(program, "git-")}, c.Args[1:]...))
	case program == "gh":
		j.judgeGitHub(c)
	default:
		j.noteEffect(c.Dir, effectOf(c))
	}
	if len(c.Writes) > 0 {
		j.changed |= changesFiles
	}
	if c.Program() == "apply_patch" {
		j.verdict.Patches = append(j.verdict.Patches, Patch{Dir: c.Dir, Text: append(c.Args[1:], c.Stdin)[0]})
	}
}

func (j *judge) noteEffect(dir string, what effect) {
	j.changed |= what
	if what&changesFiles != 0 {
		j.noteChangeIn(dir)
	}
}

func (j *judge) noteChangeIn(dir string) {
	if shell.Known(dir) && !slices.Contains(j.verdict.Changes, dir) {
		j.verdict.Changes = append(j.verdict.Changes, dir)
	}
}

// Output implements [shell.Listener], for the things that agents ask git in passing.
func (j *judge) Output(c shell.Command) string {
	if c.Program() != "git" {
		return shell.Unknown
	}
	switch strings.Join(c.Args[1:], " ") {
	case "rev-parse --show-toplevel":
		if repo := git.Enclosing(c.Dir); repo != nil && c.Env["GIT_WORK_TREE"]+c.Env["GIT_DIR"] == "" {
			return repo.Root
		}
	case "rev-parse --git-dir", "rev-parse --absolute-git-dir":
		if repo := git.Enclosing(c.Dir); repo != nil && c.Env["GIT_DIR"] == "" {
			return repo.GitDir
		}
	case "rev-parse --git-common-dir":
		if repo := git.Enclosing(c.Dir); repo != nil && c.Env["GIT_DIR"] == "" {
			return repo.CommonDir
		}
	case "rev-parse --git-path hooks", "config core.hooksPath", "config --get core.hooksPath":
		if repo := git.Enclosing(c.Dir); repo != nil && c.Env["GIT_DIR"] == "" {
			return j.hooksDir(repo)
		}
	case "branch --show-current", "rev-parse --abbrev-ref HEAD", "symbolic-ref --short HEAD":
		if repo := git.Enclosing(c.Dir); repo != nil && j.changed&changesBranch == 0 {
			if branch, _ := repo.HeadBranch(j.ctx()); branch != "" {
				return branch
			}
		}
	}
	return shell.Unknown
}

// config returns the configuration of the repository where a command runs, or
// else of the one where the line starts. It is read only when a rule needs it.
// A faulty one gives the defaults, so that the agent can still correct it.
func (j *judge) config(dir string) *settings.Config {
	if j.configs[dir] != nil {
		return j.configs[dir]
	}
	cfg, _ := settings.Parse("")
	if repo := git.Enclosing(dir); repo != nil {
		if saved, err := settings.OnDisk(repo.Root); err != nil {
			j.note(fmt.Sprintf("Treemark's default rules apply until this is corrected: %v", err))
		} else {
			cfg = saved
		}
	} else if dir != j.Dir {
		cfg = j.config(j.Dir)
	}
	j.configs[dir] = cfg
	return cfg
}

func (j *judge) enabled(c shell.Command, rule settings.GuardRule) bool {
	return j.config(c.Dir).Agent.Level(rule) != settings.Off
}

// object records a finding, unless its rule is off.
func (j *judge) object(c shell.Command, rule settings.GuardRule, reason, remedy string) {
	if c.Substituted {
		remedy += "\nIt stands in backticks or $(…), which run even in double quotes. If it is meant as text, " +
			"use single quotes or <<'EOF'."
	}
	finding := Finding{Rule: rule, Level: j.config(c.Dir).Agent.Level(rule),
		Reason: strings.ReplaceAll(reason, shell.Unknown, "…"), Remedy: remedy}
	if finding.Level != settings.Off && !slices.Contains(j.verdict.Findings, finding) {
		j.verdict.Findings = append(j.verdict.Findings, finding)
	}
}

func (j *judge) note(text string) {
	if text != "" && !slices.Contains(j.verdict.Notes, text) {
		j.verdict.Notes = append(j.verdict.Notes, text)
	}
}

// leaveToUser is the remedy where there is no safer command.
const leaveToUser = "If it is really needed, ask the user to run it."
