package review

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/spf13/afero"

	"github.com/treemark/treemark/internal/dev/gittest"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/setup/scaffold"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, r *gittest.Repo) *Reviews {
	return must(Open(t.Context(), must(engine.Open(t.Context(), r.Dir)), ""))
}

func TestVerdictsWrittenAtOnceAreAllKept(t *testing.T) {
	r := gittest.Enter(t)
	r.Write("treemark.toml", "[reviewers.'a.b:ü']\nrun = 'true'\n")
	commit, reviews := r.Commit("Start"), open(t, r)
	var group sync.WaitGroup
	for i := range 20 {
		group.Go(func() {
			if err := reviews.record(Verdict{Commit: commit, Reviewer: "a.b:ü", Result: Block, Report: fmt.Sprint(i)}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	reports := map[string]bool{}
	for _, f := range must(reviews.files(commit)) {
		reports[reviews.read(commit, "a.b:ü", f.name).Report] = true
	}
	if logged := strings.Count(string(must(os.ReadFile(reviews.LogFile()))), "a.b:ü: block\n"); len(reports) != 20 || logged != 20 {
		t.Errorf("%d of 20 verdicts are stored, and %d logged", len(reports), logged)
	}
}

// Whatever is committed and reviewed in whatever order, the gate opens only if
// each code file was in a change that the reviewer approved.
func TestNoCodeIsPushedUnseen(t *testing.T) {
	r, random := gittest.Enter(t), rand.New(rand.NewPCG(7, 1))
	r.Write("treemark.toml", "[reviewers.code]\nrun = 'true'\nclasses = ['code']\n")
	r.Commit("Start")
	r.Git("switch", "-q", "-c", "topic")
	reviews, unseen := open(t, r), map[string]bool{}
	var allowed, refused int
	for step := range 40 {
		file := fmt.Sprintf([]string{"code%d.txt", "doc%d.md", ".plans/%d.md"}[random.IntN(3)], step)
		if r.Write(file, file); strings.HasPrefix(file, "code") {
			unseen[file] = true
		}
		r.Commit("Step")
		branch := must(reviews.Branch(t.Context(), "HEAD"))
		for _, required := range branch.Required() {
			if required.Verdict().Result.Decided() || random.IntN(3) == 0 {
				continue
			}
			brief, result := must(branch.brief(t.Context(), required)), []Result{Approve, Approve, RequestChanges, Error}[random.IntN(4)]
			for file := range unseen {
				if result == Approve && strings.Contains(brief.Text, "+++ b/"+file) {
					delete(unseen, file)
				}
			}
			if err := reviews.record(Verdict{Commit: required.Commit.ID, Reviewer: "code", Result: result}); err != nil {
				t.Fatal(err)
			}
		}
		switch decision := must(reviews.Gate(t.Context(), "", []Publication{{Commit: branch.Tip}})); {
		case (len(decision.Missing) == 0) != (len(unseen) == 0):
			t.Fatalf("step %d: the gate lacks %q, and unseen are %v", step, decision.Missing, unseen)
		case len(unseen) == 0:
			allowed++
		default:
			refused++
		}
	}
	if allowed < 5 || refused < 5 {
		t.Errorf("%d pushes were allowed and %d refused: the test has stopped showing much", allowed, refused)
	}
}

func TestStartersWork(t *testing.T) {
	r := gittest.Enter(t)
	r.Write("treemark.toml", "carry = ['x']\r\n# no final newline")
	r.Write(".gitignore", ".claude/\n")
	r.Write(".reviews/docs.md", "Our own prompt.\n")
	r.Commit("Start")
	write := func() *scaffold.Editor {
		editor := scaffold.NewEditor(afero.NewOsFs(), r.Dir, false)
		if err := WriteStarters(t.Context(), git.Enclosing(r.Dir), editor); err != nil {
			t.Fatal(err)
		}
		return editor
	}
	if write(); len(write().Changes) > 0 {
		t.Error("a second run changes files")
	}
	r.Git("switch", "-q", "-c", "topic")
	r.Commit("Adopt")
	reviews := open(t, r)
	branch := must(reviews.Branch(t.Context(), "HEAD"))
	for name, prompt := range map[string]string{"code": "Review this change", "docs": "Our own prompt."} {
		agent := reviews.Config.Reviewers[name].Agent
		if committed := r.Git("show", "HEAD:.claude/agents/"+agent+".md"); !strings.Contains(committed, "name: "+agent) {
			t.Errorf("%s is not defined by\n%s", agent, committed)
		}
		if brief := must(branch.BriefFor(t.Context(), name)); !strings.HasPrefix(brief.Text, prompt) {
			t.Errorf("%s is given %.40q", name, brief.Text)
		}
	}
}

func TestMergeStandsForWhatItBringsIn(t *testing.T) {
	r := gittest.Enter(t)
	r.Write("treemark.toml", "[reviewers.code]\nrun = 'true'\nclasses = ['code']\n")
	r.Commit("Start")
	r.Git("switch", "-q", "-c", "side")
	r.Write("side.txt", "code\n")
	r.Commit("Side")
	r.Git("switch", "-q", "-c", "topic", "main")
	r.Write("README.md", "docs\n")
	r.Commit("Docs")
	r.Git("merge", "-q", "--no-edit", "side")
	branch := must(open(t, r).Branch(t.Context(), "HEAD"))
	requirements := branch.Required()
	if len(requirements) != 1 || requirements[0].Commit.Commit != branch.Tip || !strings.Contains(must(branch.brief(t.Context(), requirements[0])).Text, "+++ b/side.txt") {
		t.Errorf("the merge %s needs %v", git.Short(branch.Tip.ID), requirements)
	}
}

func TestPlanDoesNotCarryCodeThrough(t *testing.T) {
	r := gittest.Enter(t)
	r.Write("treemark.toml", "[reviewers.code]\nrun = 'true'\nprompt = 'code.md'\nprompts = { plan = 'plan.md' }\n")
	r.Write("code.md", "Judge the code.")
	r.Write("plan.md", "Judge the plan.")
	r.Commit("Start")
	r.Git("switch", "-q", "-c", "topic")
	r.Write("code.txt", "code\n")
	code := r.Commit("Code")
	r.Write(".plans/next.md", "plan\n")
	r.Commit("Plan")
	reviews := open(t, r)
	for _, want := range []string{"Judge the code.", "Judge the plan."} {
		if brief := must(must(reviews.Branch(t.Context(), "HEAD")).BriefFor(t.Context(), "code")); !strings.HasPrefix(brief.Text, want) {
			t.Errorf("the reviewer is given %.20q, want %q", brief.Text, want)
		}
		if err := reviews.record(Verdict{Commit: code, Reviewer: "code", Result: Approve}); err != nil {
			t.Fatal(err)
		}
	}
}

func TestWithoutADefaultBranchAllThatIsUnpublishedIsShown(t *testing.T) {
	r := gittest.Enter(t)
	r.Write("treemark.toml", "[reviewers.code]\nrun = 'true'\n")
	var commits []string
	for _, file := range []string{"one", "two", "three"} {
		r.Write(file, file)
		commits = append(commits, r.Commit("Add "+file))
	}
	expect := func(want string) {
		t.Helper()
		brief := must(must(open(t, r).Branch(t.Context(), "HEAD")).BriefFor(t.Context(), "code"))
		for _, file := range []string{"one", "two", "three"} {
			if strings.Contains(brief.Text, "+++ b/"+file) != strings.Contains(want, file) {
				t.Errorf("want the files %q in\n%s", want, brief.Text)
			}
		}
	}
	expect("one two three")
	r.Git("update-ref", "refs/remotes/origin/develop", commits[0])
	expect("two three")
	r.Git("update-ref", "refs/remotes/origin/develop", commits[2])
	expect("three")
}
